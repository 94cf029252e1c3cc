{{- /* The ledger and the device plugin trust these annotations, so nobody but the scheduler may write them. */}}
{{- $self := dict "root" . "component" "grants" }}
{{- $adopted := list }}
{{- if .Values.compat.volcano.enabled }}{{ $adopted = concat $adopted (list "volcano.sh/vgpu-ids-new" "volcano.sh/vgpu-node") }}{{ end }}
{{- if .Values.compat.hami.enabled }}{{ $adopted = concat $adopted (list "hami.io/vgpu-devices-allocated" "hami.io/vgpu-node") }}{{ end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods, pods/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding, bindings]}
  variables:
    - {name: binding, expression: "request.operation == 'CREATE'"}
    - {name: after, expression: "object.metadata.?annotations.orValue({})"}
    - {name: before, expression: "oldObject.metadata.?annotations.orValue({})"}
  validations:
    - expression: variables.binding || variables.after[?'kerf.sh/grant'] == variables.before[?'kerf.sh/grant']
      message: the annotation kerf.sh/grant is written with the binding and never changes
      reason: Forbidden
    - expression: >-
        !variables.binding || !('kerf.sh/grant' in variables.after) ||
        request.userInfo.username == '{{ include "kerf.user" (dict "root" . "component" "scheduler") }}'
      message: only Kerf's scheduler may put kerf.sh/grant on a binding
      reason: Forbidden
    {{- with $adopted }}
    # An administrator may still mend a record that cannot be read.
    - expression: >-
        variables.binding || !has(dyn(oldObject).spec.nodeName) ||
        {{ toJson . }}.all(key, variables.after[?key] == variables.before[?key]) ||
        authorizer.group('').resource('nodes').check('update').allowed()
      message: Kerf counts this pod's cards from its Volcano or HAMi annotations, so only someone who may update nodes can change them
      reason: Forbidden
    {{- end }}
---
{{ include "kerf.policyBinding" $self }}
