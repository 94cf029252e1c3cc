{{- $options := .Values.observability.dashboards }}
{{- if $options.enabled }}
{{- range $path, $content := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "kerf.fullname" $ }}-dashboard-{{ base $path | trimPrefix "kerf-" | trimSuffix ".json" }}
  namespace: {{ $options.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- merge (dict) $options.labels (include "kerf.labels" $ | fromYaml) | toYaml | nindent 4 }}
  {{- with $options.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{ base $path }}: |
    {{- toString $content | trim | nindent 4 }}
{{- end }}
{{- end }}
