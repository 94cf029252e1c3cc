{{- define "kerf.policyBinding" -}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{- include "kerf.clusterMetadata" . | nindent 2 }}
spec:
  policyName: {{ include "kerf.name" . }}
  validationActions: [Deny]
{{- end }}
