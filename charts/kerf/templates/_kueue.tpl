{{/* CEL that holds for a pod which Kueue admits together with others. Each of a Deployment's is admitted alone. */}}
{{- define "kerf.kueuePod" -}}
[object.?metadata.?labels.orValue({}), object.?metadata.?annotations.orValue({})].exists(keys,
  'kueue.x-k8s.io/podset' in keys || 'kueue.x-k8s.io/pod-group-name' in keys ||
  keys[?'kueue.x-k8s.io/pod-suspending-parent'].orValue('deployment') != 'deployment')
{{- end }}

{{/* CEL that holds for a Workload whose cards are yet to be charged. Takes the root, and the dialects. */}}
{{- define "kerf.kueueWorkload" -}}
!has(object.metadata.deletionTimestamp) &&
!(oldObject == null ? object : oldObject).?status.?conditions.orValue([]).exists(c, c.type in ['QuotaReserved', 'Finished'] && c.status == 'True') &&
object.spec.podSets.exists(set, has(set.template.spec) && (
{{- range $i, $dialect := .dialects }}{{ if $i }} ||{{ end }}
({{ include "kerf.speaks" (dict "root" $.root "dialect" $dialect "pod" "set.template") }})
{{- end }}))
{{- end }}
