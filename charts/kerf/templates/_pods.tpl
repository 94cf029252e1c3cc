{{- define "kerf.image" -}}
image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* Takes a component, and perhaps podAnnotations of the chart's own. No user's label replaces one that a selector needs. */}}
{{- define "kerf.podMetadata" -}}
{{- $values := include "kerf.values" . | fromYaml }}
{{- $selected := include "kerf.selectorLabels" . | fromYaml -}}
labels: {{- merge $selected ($values.podLabels | default dict) (.root.Values.commonLabels | default dict) | toYaml | nindent 2 }}
{{- with merge (dict) (.podAnnotations | default dict) ($values.podAnnotations | default dict) }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* What the spec of every pod has. Takes a component. */}}
{{- define "kerf.podSpec" -}}
{{- $values := include "kerf.values" . | fromYaml -}}
serviceAccountName: {{ include "kerf.accountName" . | quote }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- with include "kerf.priorityClass" . }}
priorityClassName: {{ quote . }}
{{- end }}
{{- if has .component (list "device-plugin" "monitor") }}
affinity: {{- include "kerf.affinityBesideOperator" ($values.affinity | default dict) | nindent 2 }}
{{- else if $values.affinity }}
affinity: {{- toYaml $values.affinity | nindent 2 }}
{{- end }}
{{- end }}

{{/* Takes a component. */}}
{{- define "kerf.priorityClass" -}}
{{ include "kerf.values" . | fromYaml | dig "priorityClassName" (eq .component "device-plugin" | ternary "system-node-critical" "") }}
{{- end }}

{{/* Takes a component, and the maxSurge and maxUnavailable to use where its updateStrategy names none. */}}
{{- define "kerf.updateStrategy" -}}
{{- $chosen := (include "kerf.values" . | fromYaml).updateStrategy | default dict }}
{{- $type := $chosen.type | default "RollingUpdate" -}}
type: {{ $type }}
{{- if eq $type "RollingUpdate" }}
rollingUpdate:
  maxSurge: {{ dig "rollingUpdate" "maxSurge" .maxSurge $chosen }}
  maxUnavailable: {{ dig "rollingUpdate" "maxUnavailable" .maxUnavailable $chosen }}
{{- else if $chosen.rollingUpdate }}
{{- fail (printf "the updateStrategy of the %s has a rollingUpdate, which the type %s does not use" .component $type) }}
{{- end }}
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

{{/* The security context of a pod that needs nothing of its node. OpenShift chooses the user, and refuses another. */}}
{{- define "kerf.restricted" -}}
{{ omit (include "kerf.confined" 65532 | fromYaml) (.Values.openShift | default false | ternary "runAsUser" "") | toYaml }}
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

{{/* The environment of a DaemonSet's container. Takes its extraEnv. */}}
{{- define "kerf.nodeEnv" -}}
- name: NODE_NAME
  valueFrom:
    fieldRef: {fieldPath: spec.nodeName}
{{- with . }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* The settings by node pool. The monitor reads them too, for the driver's place. */}}
{{- define "kerf.nodeConfig" -}}
{{- $defaults := merge (dict "driverRoot" .Values.nodes.driverRoot) .Values.devicePlugin.defaults -}}
{{- /* A pod of an earlier release may restart during an upgrade, and would stop at a key that it does not know. */ -}}
{{- if and (eq ($defaults.mig | default "leaveOut") "leaveOut") (not $defaults.enableMIG) }}
{{- $defaults = omit $defaults "mig" "enableMIG" }}
{{- end -}}
{{ dict "defaults" $defaults "pools" .Values.devicePlugin.pools | toYaml }}
{{- end }}

{{- define "kerf.hostMount" -}}
# A driver that runs in a container may be mounted on the host after this pod has started.
- {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
{{- end }}

{{- define "kerf.hostVolume" -}}
- name: host
  hostPath: {path: /, type: Directory}
{{- end }}
