{{- if (.Values.networkPolicy).enabled }}
{{- $ports := .Values.admission.enabled | ternary (list "metrics" "webhook") (list "metrics") -}}
{{ include "kerf.networkPolicy" (dict "root" . "component" "scheduler" "ports" $ports) }}
---
{{ include "kerf.networkPolicy" (dict "root" . "component" "device-plugin") }}
{{- if .Values.monitor.enabled }}
---
{{ include "kerf.networkPolicy" (dict "root" . "component" "monitor" "ports" (list "metrics")) }}
{{- end }}
{{- if (.Values.dashboard).enabled }}
---
{{ include "kerf.networkPolicy" (dict "root" . "component" "dashboard" "ports" (list "dashboard")) }}
{{- end }}
{{- end }}
