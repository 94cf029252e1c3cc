{{- $options := .Values.observability.recordingRules | default dict }}
{{- if $options.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "kerf.fullname" . }}-bill
  namespace: {{ .Release.Namespace | quote }}
  {{- include "kerf.labelsAndAnnotations" (dict "root" . "labels" $options.labels) | nindent 2 }}
spec:
  {{- .Files.Get "rules/bill.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
