{{- /* The scheduler keeps the last hour's moves in it. It is made here so that it goes with the release. */}}
{{- $metadata := include "kerf.metadata" (dict "root" . "component" "scheduler") | fromYaml -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- set $metadata "name" "kerf-moves" | toYaml | nindent 2 }}
