{{- $values := .Values.observability }}
{{- if and $values.podMonitor.enabled $values.serviceMonitor.enabled }}
{{- fail "observability.podMonitor and observability.serviceMonitor would count everything twice: enable one" }}
{{- end }}
{{- range $kind, $options := dict "PodMonitor" $values.podMonitor "ServiceMonitor" $values.serviceMonitor }}
{{- if $options.enabled }}
{{- range $component := list "monitor" "scheduler" }}
---
apiVersion: monitoring.coreos.com/v1
kind: {{ $kind }}
metadata:
  name: {{ include "kerf.fullname" $ }}-{{ $component }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- merge (dict) $options.labels (include "kerf.labels" $ | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "kerf.selectorLabels" (dict "root" $ "component" $component) | nindent 6 }}
  {{ eq $kind "PodMonitor" | ternary "podMetricsEndpoints" "endpoints" }}:
  - port: metrics
    interval: {{ $options.interval }}
    # A container's series name its own namespace and pod, not the monitor's.
    honorLabels: true
{{- end }}
{{- end }}
{{- end }}
