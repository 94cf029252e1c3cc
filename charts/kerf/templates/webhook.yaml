{{- if .Values.admission.enabled }}
{{- $self := dict "root" . "component" "webhook" }}
{{- $configuration := merge (dict "annotations" .Values.admission.annotations) $self }}
{{- $scheduler := dict "root" . "component" "scheduler" }}
{{- $name := include "kerf.name" $self }}
{{- $dialects := list }}
{{- range $dialect, $values := .Values.compat }}
{{- if $values.enabled }}{{ $dialects = append $dialects $dialect }}{{ end }}
{{- end -}}
# The scheduler fills in caBundle and the Secret's data. As the chart sets neither, an upgrade leaves them be.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{- include "kerf.clusterMetadata" $configuration | nindent 2 }}
webhooks:
  {{- range $dialect := prepend $dialects "kerf" }}
  {{- $match := include "kerf.speaks" (dict "root" $ "dialect" $dialect "pod" "object") }}
  {{- if ne $dialect "kerf" }}
  {{- $match = printf "object.spec.?schedulerName.orValue('kerf') in ['default-scheduler', 'kerf', 'volcano', 'kube-batch', 'hami-scheduler', 'scheduler-plugins-scheduler', 'yunikorn', 'kai-scheduler'] &&\n(%s)" $match }}
  {{- else if $.Values.admission.kueue }}
  {{- $match = printf "%s ||\n%s" $match (include "kerf.kueuePod" $) }}
  {{- end }}
  # Fails closed: a pod that slipped past would run with no grant, or outside its gang.
  - {{ include "kerf.webhook" (dict "root" $ "name" (print $dialect ".pods") "path" "/pods" "onFailure" "Fail" "dialect" $dialect "match" $match) | indent 4 | trim }}
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
  {{- $match = include "kerf.speaks" (dict "root" $ "dialect" $dialect "pod" "object.spec.template") }}
  # Fails open: it only says early what the pods would be told later.
  - {{ include "kerf.webhook" (dict "root" $ "name" (print $dialect ".templates") "path" "/workloads" "onFailure" "Ignore" "dialect" $dialect "match" $match) | indent 4 | trim }}
    rules: {{- include "kerf.workloadRules" (list "CREATE" "UPDATE") | nindent 6 }}
  {{- end }}
  # Fails open: the API server refuses a change to a pod's resources by itself.
  - {{ include "kerf.webhook" (dict "root" . "name" "pod-updates" "path" "/pod-updates" "onFailure" "Ignore" "match" (include "kerf.reapplies" .)) | indent 4 | trim }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}
  {{- $hasMarks := printf `[object, oldObject == null ? object : oldObject].exists(o,
    [o.metadata.?labels.orValue({}), o.metadata.?annotations.orValue({})].exists(keys,
      keys.exists(key, key in %s)))` (include "kerf.marks" .) }}
  {{- $marked := printf `!has(object.metadata.deletionTimestamp) && (
  'kerf.sh/min-member' in object.spec.template.?metadata.?annotations.orValue({}) || %s)` $hasMarks }}
  - {{ include "kerf.webhook" (dict "root" . "name" "workloads" "path" "/workloads" "onFailure" "Fail" "match" $marked) | indent 4 | trim }}
    rules: {{- include "kerf.workloadRules" (list "CREATE") | nindent 6 }}
  {{- $changed := `(oldObject == null || object.?spec != oldObject.?spec ||
  object.metadata.?labels != oldObject.metadata.?labels || object.metadata.?annotations != oldObject.metadata.?annotations)` }}
  {{- $marked = printf "!has(object.metadata.deletionTimestamp) && %s && %s" $changed $hasMarks }}
  - {{ include "kerf.webhook" (dict "root" . "name" "operators" "path" "/workloads" "onFailure" "Fail" "match" $marked) | indent 4 | trim }}
    rules: {{- include "kerf.operatorRules" (dict "root" . "operations" (list "CREATE" "UPDATE")) | trim | nindent 6 }}
  # Fails open: any marks are in the templates, and the pods would be told of them later.
  - {{ include "kerf.webhook" (dict "root" . "name" "operators-templates" "path" "/workloads" "onFailure" "Ignore" "match" (printf "%s && !%s" $changed $hasMarks)) | indent 4 | trim }}
    rules: {{- include "kerf.operatorRules" (dict "root" . "operations" (list "CREATE" "UPDATE")) | trim | nindent 6 }}
  {{- if .Values.admission.kueue }}
  {{- $uncharged := include "kerf.kueueWorkload" (dict "root" . "dialects" (prepend $dialects "kerf")) }}
  # Fails closed: a Workload that slipped past would be charged too little. Kueue tries again.
  - {{ include "kerf.webhook" (dict "root" . "name" "kueue" "path" "/kueue-workloads" "onFailure" "Fail" "match" $uncharged) | indent 4 | trim }}
    rules:
      - {apiGroups: [kueue.x-k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [workloads]}
  {{- end }}
---
# These fail open. The CRDs check most things by themselves, and the scheduler reports the rest on the object.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {{- include "kerf.clusterMetadata" $configuration | nindent 2 }}
webhooks:
  - {{ include "kerf.webhook" (dict "root" . "name" "objects" "path" "/objects" "onFailure" "Ignore") | indent 4 | trim }}
    rules:
      - {apiGroups: [kerf.sh], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], resources: [podgroups, queues]}
      {{- if has "volcano" $dialects }}
      - apiGroups: [scheduling.volcano.sh, scheduling.incubator.k8s.io, scheduling.sigs.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [podgroups, queues]
      {{- end }}
      {{- if has "kai" $dialects }}
      - {apiGroups: [scheduling.run.ai], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [podgroups, queues]}
      {{- end }}
      {{- if has "coscheduling" $dialects }}
      - {apiGroups: [scheduling.x-k8s.io, scheduling.k8s.io], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [podgroups]}
      {{- end }}
  {{- $stems := list "kerf.sh/" }}
  {{- if has "volcano" $dialects }}{{ $stems = append $stems "volcano.sh/vgpu" }}{{ end }}
  {{- if has "hami" $dialects }}{{ $stems = concat $stems (list "nvidia.com/gpu" "nvidia.com/mig-") (.Values.compat.hami.resourceNames | default dict | values | sortAlpha) }}{{ end }}
  {{- $onCards := printf "object.?spec.?hard.orValue({}).exists(key, %s.exists(stem, key.contains(stem)))" (toJson $stems) }}
  - {{ include "kerf.webhook" (dict "root" . "name" "quotas" "path" "/objects" "onFailure" "Ignore" "match" $onCards) | indent 4 | trim }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [resourcequotas]}
  # Kerf and kube-scheduler both allocate devices, and neither sees what the other is about to write.
  {{- $allocates := "object.?status.?allocation.hasValue() && !oldObject.?status.?allocation.hasValue()" }}
  - {{ include "kerf.webhook" (dict "root" . "name" "claims" "path" "/claims" "onFailure" "Ignore" "match" $allocates) | indent 4 | trim }}
    rules:
      - {apiGroups: [resource.k8s.io], apiVersions: [v1], operations: [UPDATE], resources: [resourceclaims/status]}
---
apiVersion: v1
kind: Service
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  selector: {{- include "kerf.selectorLabels" $scheduler | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: v1
kind: Secret
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {{ include "kerf.subject" $scheduler }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
---
{{ include "kerf.bindToScheduler" $self }}
{{- end }}
