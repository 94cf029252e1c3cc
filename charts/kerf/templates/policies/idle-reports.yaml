{{- /* A report can have pods evicted, and RBAC cannot tie a DaemonSet's pod to the one of its own node. This does. */}}
{{- if .Values.monitor.enabled }}
{{- $self := dict "root" . "component" "idle-reports" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [kerf.sh], apiVersions: ["*"], operations: [CREATE, UPDATE, DELETE], resources: [idlereports]}
  matchConditions:
    - name: from-the-monitor
      expression: request.userInfo.username == '{{ include "kerf.user" (dict "root" . "component" "monitor") }}'
  validations:
    - expression: >-
        request.userInfo.?extra[?'authentication.kubernetes.io/node-name'].orValue([]) ==
        [(request.operation == 'DELETE' ? oldObject : object).metadata.name]
      message: a monitor may report only on the node on which it runs
      reason: Forbidden
---
{{ include "kerf.policyBinding" $self }}
{{- end }}
