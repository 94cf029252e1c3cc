{{- $self := dict "root" . "component" "scheduler" -}}
{{ include "kerf.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [pods, nodes, namespaces, resourcequotas, persistentvolumes, persistentvolumeclaims]
    verbs: [get, list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses, csinodes, csidrivers, csistoragecapacities, volumeattachments]
    verbs: [get, list, watch]
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups, queues], verbs: [get, list, watch]}
  - {apiGroups: [kerf.sh], resources: [idlereports], verbs: [list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups/status, queues/status], verbs: [patch]}
  - {apiGroups: [kerf.sh], resources: [queuereports], verbs: [list, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/binding, pods/eviction], verbs: [create]}
  {{- if .Values.scheduler.restrictTenants }}
  # To end a tenant's pod in spite of its disruption budget, and to shorten its grace period.
  - {apiGroups: [""], resources: [pods], verbs: [delete]}
  {{- end }}
  # To fence a bind that may still land, and to say why a pod waits.
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
  # To learn whether a Job will replace a pod that is moved.
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  # To bind claims that wait for their first consumer.
  - {apiGroups: [""], resources: [persistentvolumes, persistentvolumeclaims], verbs: [update]}
  # To allocate other drivers' devices to pods' ResourceClaims.
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices, resourceclaims], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaims/status, resourceclaims/binding], verbs: [update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
rules:
  # RBAC cannot limit a create to a name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [kerf-scheduler], verbs: [get, update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [kerf-moves, kerf-past-use], verbs: [get, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "kerf.name" $self }}}
subjects:
  - {{ include "kerf.subject" $self }}
