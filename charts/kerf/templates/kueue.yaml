{{- if and .Values.admission.enabled .Values.admission.kueue }}
{{- $self := dict "root" . "component" "kueue" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  # To count a Workload: the cards that its queue leads to, and its runtime's overhead.
  - {apiGroups: [kueue.x-k8s.io], resources: [localqueues, clusterqueues, resourceflavors], verbs: [get]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get]}
  # A pod's owners tell the size of its gang, and its Workload whether the other pods are in one.
  - {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list]}
  {{- include "kerf.ownerRules" . | nindent 2 }}
---
{{ include "kerf.bindToScheduler" $self }}
{{- end }}
