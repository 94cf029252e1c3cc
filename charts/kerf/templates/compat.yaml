{{- $self := dict "root" . "component" "compat" }}
{{- $kai := dig "kai" "enabled" false .Values.compat }}
{{- with .Values.compat }}
{{- if or .volcano.enabled .hami.enabled .coscheduling.enabled .yunikorn.enabled $kai -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
  # To keep a mirror of each foreign group and queue.
  {{- if or .volcano.enabled .coscheduling.enabled .yunikorn.enabled $kai }}
  - {apiGroups: [kerf.sh], resources: [podgroups], verbs: [create, update, delete]}
  {{- end }}
  {{- if or .volcano.enabled .hami.enabled $kai }}
  - {apiGroups: [kerf.sh], resources: [queues], verbs: [create, update, delete]}
  {{- end }}
  {{- if .volcano.enabled }}
  # Volcano's PodGroup has no status subresource, so its status is patched on the object.
  - apiGroups: [scheduling.volcano.sh, scheduling.incubator.k8s.io, scheduling.sigs.dev]
    resources: [podgroups, queues]
    verbs: [list, watch, patch]
  - apiGroups: [scheduling.volcano.sh, scheduling.incubator.k8s.io, scheduling.sigs.dev]
    resources: [podgroups/status, queues/status]
    verbs: [patch]
  # Volcano reads a gang's size from the pod's controller.
  - {apiGroups: [apps], resources: [replicasets, statefulsets, daemonsets], verbs: [get]}
  - {apiGroups: [batch], resources: [jobs], verbs: [get]}
  {{- end }}
  {{- if $kai }}
  - {apiGroups: [scheduling.run.ai], resources: [podgroups, queues], verbs: [list, watch]}
  # KAI reads a pod's queue and gang from its topmost owner.
  {{- include "kerf.ownerRules" $ | nindent 2 }}
  {{- end }}
  {{- if .coscheduling.enabled }}
  - {apiGroups: [scheduling.x-k8s.io, scheduling.k8s.io], resources: [podgroups], verbs: [list, watch]}
  - {apiGroups: [scheduling.x-k8s.io, scheduling.k8s.io], resources: [podgroups/status], verbs: [patch]}
  {{- end }}
---
{{ include "kerf.bindToScheduler" $self }}
{{- end }}
{{- end }}
