{{- if (.Values.dashboard).enabled }}
{{- $self := dict "root" . "component" "dashboard" -}}
{{ include "kerf.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes, pods, namespaces, events], verbs: [list, watch]}
  - {apiGroups: [kerf.sh], resources: [podgroups, queues, queuereports], verbs: [list, watch]}
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list]}
  # To learn who a viewer is, which namespaces to ask about, and what the viewer may see there.
  - {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
---
# To read the monitors. It is kept to Kerf's namespace, since the proxy reaches any port of a pod.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods/proxy], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "kerf.name" $self }}}
subjects:
  - {{ include "kerf.subject" $self }}
{{- end }}
