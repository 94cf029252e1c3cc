{{- /* Refuses what values.schema.json cannot express. */}}
{{- $pools := list }}
{{- range .Values.devicePlugin.pools }}
{{- if has .name $pools }}{{ fail (printf "devicePlugin.pools has two pools named %q" .name) }}{{ end }}
{{- $pools = append $pools .name }}
{{- end }}

{{- /* A shared account would let any node bind pods and write grants. */}}
{{- $owners := dict }}
{{- range $component := list "scheduler" "device-plugin" "monitor" "dashboard" "cleanup" }}
{{- $account := include "kerf.accountName" (dict "root" $ "component" $component) }}
{{- with get $owners $account }}
{{- fail (printf "%s and %s have the same serviceAccount.name, %q: each needs an account of its own" . $component $account) }}
{{- end }}
{{- $_ := set $owners $account $component }}
{{- end }}

{{- /* A pool takes from the defaults whatever it leaves out. */}}
{{- range prepend .Values.devicePlugin.pools (dict "name" "defaults") }}
{{- $settings := $.Values.devicePlugin.defaults }}
{{- if and (dig "enableMIG" $settings.enableMIG .) (ne (dig "mig" ($settings.mig | default "") .) "onDemand") }}
{{- fail (printf "devicePlugin: %s: enableMIG needs mig: onDemand, as Kerf changes the mode only of cards that it cuts" .name) }}
{{- end }}
{{- end }}
