{{- if .Values.monitor.enabled }}
{{- $self := dict "root" . "component" "monitor" -}}
{{ include "kerf.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list, watch]}
{{- end }}
