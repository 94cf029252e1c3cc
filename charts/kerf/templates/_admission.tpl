{{- define "kerf.webhookPort" -}}
{{ .Values.admission.port | default 9443 }}
{{- end }}

{{- define "kerf.admissionArgs" -}}
{{- if .Values.admission.enabled -}}
- --webhook-bind-address=:{{ include "kerf.webhookPort" . }}
- --webhook-name={{ include "kerf.name" (dict "root" . "component" "webhook") }}
- --webhook-namespace={{ .Release.Namespace }}
- --webhook-certificate-lifetime={{ .Values.admission.certificateLifetime }}
{{- with .Values.admission.runtimeClassName }}
- --webhook-runtime-class-name={{ . }}
{{- end }}
{{- if hasKey .Values.admission "toleratedTaints" }}
- --webhook-tolerated-taints={{ join "," .Values.admission.toleratedTaints }}
{{- end }}
{{- if .Values.admission.kueue }}
- --webhook-kueue
{{- end }}
{{- with .Values.admission.workloadKinds }}
- {{ print "--webhook-workload-kinds=" (toJson .) | toJson }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kerf.compatArgs" -}}
{{- range $name, $dialect := .Values.compat }}
{{- if $dialect.enabled }}
- --compat={{ $name }}
{{- with $dialect.namespaces }}
- --compat-namespaces={{ $name }}={{ join "," . }}
{{- end }}
{{- with $dialect.memoryFactor }}
- --compat-{{ $name }}-memory-factor={{ int . }}
{{- end }}
{{- with $dialect.defaultMemoryMiB }}
- --compat-{{ $name }}-default-memory={{ int . }}
{{- end }}
{{- with $dialect.cardMemoryMiB }}
- --compat-{{ $name }}-card-memory={{ int . }}
{{- end }}
{{- with $dialect.defaultCores }}
- --compat-{{ $name }}-default-cores={{ int . }}
{{- end }}
{{- range $key, $resource := $dialect.resourceNames }}
- --compat-{{ $name }}-resource-name={{ $key }}={{ $resource }}
{{- end }}
{{- if $dialect.reclaim }}
- --compat-{{ $name }}-reclaim
{{- end }}
{{- with $dialect.tierLabels }}
- --compat-{{ $name }}-tier-labels={{ join "," . }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- define "kerf.hamiNumber" -}}
{{ dig "resourceNames" "number" "nvidia.com/gpu" .Values.compat.hami }}
{{- end }}

{{/* CEL that holds for a pod written in a dialect, or in Kerf's own words. Takes a dialect, and the path of a pod or template; for HAMi, the root too. */}}
{{- define "kerf.speaks" -}}
{{- $keys := printf "[%s.?metadata.?labels.orValue({}), %s.?metadata.?annotations.orValue({})]" .pod .pod }}
{{- $lists := printf "(%s.spec.?containers.orValue([]) + %s.spec.?initContainers.orValue([])).exists(c, [c.?resources.?limits.orValue({}), c.?resources.?requests.orValue({})]" .pod .pod }}
{{- $scheduler := printf "%s.spec.?schedulerName.orValue('default-scheduler')" .pod }}
{{- if eq .dialect "kerf" -}}
{{ $scheduler }} == 'kerf' ||
{{ $keys }}.exists(keys, keys.exists(key, key.startsWith('kerf.sh/'))) ||
{{ $lists }}.exists(list, list.exists(name, name.startsWith('kerf.'))))
{{- else if eq .dialect "volcano" -}}
{{ $scheduler }} in ['volcano', 'kube-batch'] ||
{{ $keys }}[1].exists(key, key in ['scheduling.k8s.io/group-name', 'scheduling.volcano.sh/group-name', 'scheduling.k8s.io/group-min-member']) ||
{{ $lists }}.exists(list, list.exists(name, name.matches('^volcano[.]sh/v?gpu'))))
{{- else if eq .dialect "hami" -}}
{{ $scheduler }} == 'hami-scheduler' || {{ $keys }}[0][?'hami.io/webhook'].orValue('') != 'ignore' &&
{{ $lists }}.exists(list, list.exists(name, name == '{{ include "kerf.hamiNumber" .root }}' || name.startsWith('nvidia.com/mig-') ? string(list[name]) != '0' :
  name in {{ .root.Values.compat.hami.resourceNames | default dict | values | sortAlpha | toJson }} || name.matches('^nvidia[.]com/gpu-?[mcMC]'))))
{{- else if eq .dialect "coscheduling" -}}
{{ $scheduler }} == 'scheduler-plugins-scheduler' || has({{ .pod }}.spec.schedulingGroup) ||
'scheduling.x-k8s.io/pod-group' in {{ $keys }}[0]
{{- else if eq .dialect "kai" -}}
{{ $scheduler }} == 'kai-scheduler'
{{- else if eq .dialect "yunikorn" -}}
{{ $scheduler }} == 'yunikorn' ||
{{ $keys }}.exists(keys, keys.exists(key, key.startsWith('yunikorn.apache.org/')))
{{- end }}
{{- end }}

{{/* CEL that holds for an update which may undo what admission wrote into a pod's spec, or has a new manifest. */}}
{{- define "kerf.reapplies" -}}
({{ include "kerf.speaks" (dict "dialect" "kerf" "pod" "oldObject") }}) &&
[[object, oldObject]].exists(pods,
  [pods.map(p, dyn(p.spec.?schedulerName.orValue(''))), pods.map(p, dyn(p.spec.?runtimeClassName.orValue(''))),
   pods.map(p, dyn(p.spec.?tolerations.orValue([]))),
   pods.map(p, dyn((p.spec.containers + p.spec.?initContainers.orValue([])).map(c, c.?resources.orValue({})))),
   pods.map(p, dyn((p.spec.containers + p.spec.?initContainers.orValue([])).map(c, c.?env.orValue([])))),
   pods.map(p, dyn(p.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')))
  ].exists(pair, pair[0] != pair[1]))
{{- end }}

{{/* What every webhook has. Takes the root, a name, a path, a failure policy, CEL to match, and perhaps a dialect. */}}
{{- define "kerf.webhook" -}}
name: {{ .name }}.kerf.sh
admissionReviewVersions: [v1]
sideEffects: None
timeoutSeconds: {{ eq .onFailure "Fail" | ternary 10 5 }}
failurePolicy: {{ .onFailure }}
clientConfig:
  service:
    namespace: {{ .root.Release.Namespace | quote }}
    name: {{ include "kerf.name" (dict "root" .root "component" "webhook") }}
    path: {{ .path }}
{{- $only := dig (.dialect | default "") "namespaces" list .root.Values.compat }}
{{- $chosen := .root.Values.admission.namespaceSelector | default dict }}
{{- if or $only $chosen (eq (.dialect | default "") "hami") }}
namespaceSelector:
  matchExpressions:
    {{- range $key, $value := $chosen.matchLabels }}
    - {{ dict "key" $key "operator" "In" "values" (list $value) | toJson }}
    {{- end }}
    {{- range $chosen.matchExpressions }}
    - {{ toJson . }}
    {{- end }}
    {{- with $only }}
    - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    {{- if eq .dialect "hami" }}
    - {key: hami.io/webhook, operator: NotIn, values: [ignore]}
    {{- end }}
{{- end }}
matchConditions:
  - name: not-part-of-kerf
    expression: >-
      request.?namespace.orValue('') != '{{ .root.Release.Namespace }}' ||
      object.metadata.?labels[?'app.kubernetes.io/name'].orValue('') != 'kerf'
  {{- with .match }}
  - name: concerns-kerf
    expression: >- {{- nindent 6 . }}
  {{- end }}
{{- end }}

{{/* The labels and annotations that may be said once, on a workload, as a list in CEL. */}}
{{- define "kerf.marks" -}}
['kerf.sh/min-member', 'kerf.sh/queue', 'kerf.sh/pod-group', 'kerf.sh/task-group', 'kerf.sh/topology-required', 'kerf.sh/topology-preferred', 'kerf.sh/isolation', 'kerf.sh/movable']
{{- end }}

{{/* The operators' kinds that the webhook reads, in YAML. */}}
{{- define "kerf.workloadKinds" -}}
{{ concat (.Files.Get "workload-kinds.yaml" | fromYamlArray) (.Values.admission.workloadKinds | default list) | toYaml }}
{{- end }}

{{/* RBAC rules to read the owners that a pod may have. */}}
{{- define "kerf.ownerRules" -}}
- {apiGroups: [apps], resources: [replicasets, deployments, statefulsets, daemonsets], verbs: [get]}
- {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get]}
{{- range include "kerf.workloadKinds" . | fromYamlArray }}
- {apiGroups: [{{ .group | quote }}], resources: [{{ .resource | quote }}], verbs: [get]}
{{- end }}
{{- end }}

{{/* Takes the root, and operations. */}}
{{- define "kerf.operatorRules" -}}
{{- range include "kerf.workloadKinds" .root | fromYamlArray }}
- {apiGroups: [{{ .group | quote }}], apiVersions: ["*"], operations: {{ toJson $.operations }}, resources: [{{ .resource | quote }}]}
{{- end }}
{{- end }}

{{- define "kerf.workloadRules" -}}
- {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments, statefulsets]}
- {apiGroups: [batch], apiVersions: [v1], operations: {{ toJson . }}, resources: [jobs]}
{{- end }}

{{/* Binds the ClusterRole named for a component to the scheduler's account. */}}
{{- define "kerf.bindToScheduler" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "kerf.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "kerf.name" . }}}
subjects:
  - {{ include "kerf.subject" (dict "root" .root "component" "scheduler") }}
{{- end }}
