{{- if (.Values.autoscaling).enabled }}
{{- $standIn := dict "root" . "component" "stand-in" }}
{{- $self := dict "root" . "component" "autoscaling" }}
{{- $scheduler := dict "root" . "component" "scheduler" -}}
# The scheduler makes a pod of this for each node that it wants. No scheduler places them, so they never run.
apiVersion: v1
kind: PodTemplate
metadata: {{- include "kerf.metadata" $standIn | nindent 2 }}
template:
  metadata: {{- include "kerf.podMetadata" $standIn | nindent 4 }}
  spec:
    automountServiceAccountToken: false
    containers:
      - name: stand-in
        {{- include "kerf.image" . | nindent 8 }}
        command: [kerf-scheduler, --version]
        securityContext: {{- include "kerf.restricted" . | nindent 10 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [podtemplates], resourceNames: [{{ include "kerf.name" $standIn }}], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [create, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "kerf.name" $self }}}
subjects:
  - {{ include "kerf.subject" $scheduler }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [kerf.sh], resources: [nodetypes], verbs: [list, watch]}
  # To write the autoscalers' marks, and to remove the startup taint.
  - {apiGroups: [""], resources: [nodes], verbs: [patch]}
---
{{ include "kerf.bindToScheduler" $self }}
---
# RBAC cannot limit those rights to some fields of a node, or to stand-in pods. This does.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, DELETE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ .Release.Namespace | quote }}}
  matchConditions:
    - name: from-the-scheduler
      expression: request.userInfo.username == '{{ include "kerf.user" $scheduler }}'
  variables:
    - {name: standIn, expression: "(object == null ? oldObject : object).metadata.name.startsWith('{{ include "kerf.name" $standIn }}-')"}
    - {name: both, expression: "[dyn(oldObject), dyn(object)]"}
    # The keys that were added, removed or changed, for each of these maps in turn.
    - name: changed
      expression: >-
        [variables.both.map(n, n.metadata), variables.both.map(n, n.metadata.?annotations.orValue({})), variables.both.map(n, n.spec)]
        .map(pair, pair[0].filter(key, !(key in pair[1])) +
          pair[1].filter(key, key != 'managedFields' && (!(key in pair[0]) || pair[0][key] != pair[1][key])))
    - name: taints
      expression: "variables.both.map(n, n.spec.?taints.orValue([]).filter(t, t.key != 'startup-taint.cluster-autoscaler.kubernetes.io/kerf'))"
  validations:
    - expression: >-
        request.kind.kind != 'Node' || variables.changed[0].all(key, key == 'annotations') &&
        variables.changed[1].all(key, key in ['kerf.sh/kept-for', 'karpenter.sh/do-not-disrupt', 'cluster-autoscaler.kubernetes.io/scale-down-disabled']) &&
        variables.changed[2].all(key, key == 'taints') && variables.taints[0] == variables.taints[1]
      message: the scheduler may change only the autoscalers' marks on a node, and its own startup taint
      reason: Forbidden
    - expression: >-
        request.kind.kind != 'Pod' || variables.standIn &&
        (request.operation == 'DELETE' || dyn(object).spec.schedulerName == 'kerf-stand-in' && !has(dyn(object).spec.nodeName))
      message: the scheduler may make and delete only stand-in pods
      reason: Forbidden
    - expression: request.kind.kind != 'Binding' || !variables.standIn
      message: a stand-in pod never runs
      reason: Forbidden
---
{{ include "kerf.policyBinding" $self }}
{{- end }}
