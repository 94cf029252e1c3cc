{{- $options := .Values.observability.alerts }}
{{- if $options.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kerf.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- merge (dict) $options.labels (include "kerf.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "rules/alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
