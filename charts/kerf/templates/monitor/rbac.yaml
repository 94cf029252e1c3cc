{{- if .Values.monitor.enabled }}
{{- $self := dict "root" . "component" "monitor" -}}
{{ include "kerf.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list, watch]}
  # policies/idle-reports.yaml narrows this to the report of the monitor's own node.
  - {apiGroups: [kerf.sh], resources: [idlereports], verbs: [create, patch, delete]}
{{- end }}
