{{- define "kerf.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Takes the name of the port that serves /healthz and /readyz. */}}
{{- define "kerf.probes" -}}
startupProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 300
livenessProbe:
  httpGet: {path: /healthz, port: {{ . }}}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: {{ . }}}
  periodSeconds: 2
  timeoutSeconds: 5
{{- end }}

{{/* A security context with no capabilities. Takes the user's ID. */}}
{{- define "kerf.confined" -}}
runAsUser: {{ . }}
runAsNonRoot: {{ ne . 0 }}
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}

{{/* NVML opens /dev/nvidia*, which only a privileged container may do without being given the cards. */}}
{{- define "kerf.withCards" -}}
runAsUser: 0
readOnlyRootFilesystem: true
privileged: true
{{- end }}

{{/* Takes values that have a nodeSelector and tolerations. */}}
{{- define "kerf.placement" -}}
nodeSelector: {{- merge (dict "kubernetes.io/os" "linux") .nodeSelector | toYaml | nindent 2 }}
tolerations: {{- toYaml .tolerations | nindent 2 }}
{{- end }}

{{- define "kerf.nodeNameEnv" -}}
- name: NODE_NAME
  valueFrom:
    fieldRef: {fieldPath: spec.nodeName}
{{- end }}

{{- define "kerf.driverMount" -}}
# A driver that runs in a container may be mounted there after this pod has started.
- {name: driver, mountPath: /driver-root, readOnly: true, mountPropagation: HostToContainer}
{{- end }}

{{- define "kerf.driverVolume" -}}
- name: driver
  hostPath: {path: {{ .Values.nodes.driverRoot | quote }}, type: DirectoryOrCreate}
{{- end }}
