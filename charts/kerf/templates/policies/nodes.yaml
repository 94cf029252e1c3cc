{{- /* RBAC cannot tie a DaemonSet's pod to its own node, or to some fields of it. This does. */}}
{{- $self := dict "root" . "component" "nodes" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes/status]}
  matchConditions:
    - name: from-the-device-plugin
      expression: request.userInfo.username == '{{ include "kerf.user" (dict "root" . "component" "device-plugin") }}'
  variables:
    - {name: both, expression: "[dyn(oldObject), dyn(object)]"}
    # The keys that were added, removed or changed, for each of these maps in turn.
    - name: changed
      expression: >-
        [variables.both.map(n, n.metadata), variables.both.map(n, n.metadata.?annotations.orValue({})),
         variables.both.map(n, n.status), variables.both.map(n, n.status.?capacity.orValue({})),
         variables.both.map(n, n.status.?allocatable.orValue({}))]
        .map(pair, pair[0].filter(key, !(key in pair[1])) +
          pair[1].filter(key, key != 'managedFields' && (!(key in pair[0]) || pair[0][key] != pair[1][key])))
  validations:
    - expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) == [object.metadata.name]
      message: a device plugin may change only the node on which it runs
      reason: Forbidden
    - expression: >-
        variables.changed[0].all(key, key == 'annotations') &&
        variables.changed[1].all(key, key == 'kerf.sh/cards') &&
        variables.changed[2].all(key, key in ['capacity', 'allocatable']) &&
        (variables.changed[3] + variables.changed[4]).all(key, key.startsWith('kerf.sh/'))
      message: a device plugin may change only the annotation kerf.sh/cards and the capacity of kerf.sh resources
      reason: Forbidden
---
{{ include "kerf.policyBinding" $self }}
