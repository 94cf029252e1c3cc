{{- $values := .Values.dashboard | default dict }}
{{- $ingress := $values.ingress | default dict }}
{{- if $values.enabled }}
{{- $self := dict "root" . "component" "dashboard" }}
{{- $scheme := empty $values.tlsSecret | ternary "http" "https" -}}
apiVersion: v1
kind: Service
metadata: {{- include "kerf.metadata" (merge (dict "annotations" $values.serviceAnnotations) $self) | nindent 2 }}
spec:
  selector: {{- include "kerf.selectorLabels" $self | nindent 4 }}
  ports:
    - {name: {{ $scheme }}, appProtocol: {{ $scheme }}, port: {{ eq $scheme "http" | ternary 80 443 }}, targetPort: dashboard}
{{- if $ingress.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "kerf.metadata" (merge (dict "annotations" $ingress.annotations) $self) | nindent 2 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $ingress.host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ required "dashboard.ingress.enabled needs dashboard.ingress.host" $ingress.host | quote }}
      http:
        paths:
          - path: {{ $values.path | default "/" | clean | quote }}
            pathType: Prefix
            backend:
              service: {name: {{ include "kerf.name" $self }}, port: {name: {{ $scheme }}}}
{{- end }}
{{- else if $ingress.enabled }}
{{- fail "dashboard.ingress.enabled needs dashboard.enabled" }}
{{- end }}
