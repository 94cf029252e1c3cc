{{- if (.Values.dashboard).enabled }}
{{- $self := dict "root" . "component" "dashboard" }}
{{- $values := .Values.dashboard -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  replicas: {{ dig "replicas" 1 $values }}
  selector:
    matchLabels: {{- include "kerf.selectorLabels" $self | nindent 6 }}
  template:
    metadata: {{- include "kerf.podMetadata" $self | nindent 6 }}
    spec:
      {{- include "kerf.podSpec" $self | nindent 6 }}
      {{- include "kerf.placement" (dict "nodeSelector" ($values.nodeSelector | default dict) "tolerations" ($values.tolerations | default list)) | nindent 6 }}
      containers:
        - name: dashboard
          {{- include "kerf.image" . | nindent 10 }}
          command: [kerf, dashboard]
          args:
            - --shared
            - --address=:9395
            - --base-path={{ $values.path | default "/" }}
            {{- with $values.clusterName }}
            - {{ printf "--cluster-name=%s" . | quote }}
            {{- end }}
            {{- with $values.prometheusURL }}
            - {{ printf "--prometheus-url=%s" . | quote }}
            {{- end }}
            {{- if $values.tlsSecret }}
            - --tls-cert-file=/tls/tls.crt
            - --tls-private-key-file=/tls/tls.key
            {{- end }}
          {{- with $values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: dashboard, containerPort: 9395}
          # The kubelet has no token, so it is served nothing. The port opens once the cluster has been read.
          readinessProbe:
            tcpSocket: {port: dashboard}
            periodSeconds: 2
          resources: {{- $values.resources | default (dict "requests" (dict "cpu" "100m" "memory" "128Mi")) | toYaml | nindent 12 }}
          securityContext: {{- include "kerf.restricted" . | nindent 12 }}
      {{- with $values.tlsSecret }}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: {{ quote . }}}
      {{- end }}
{{- end }}
