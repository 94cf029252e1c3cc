{{/* The prefix of every object's name, short enough for the longest suffix. */}}
{{- define "kerf.fullname" -}}
{{ contains "kerf" .Release.Name | ternary .Release.Name (print .Release.Name "-kerf") | trunc 40 | trimSuffix "-" }}
{{- end }}

{{- define "kerf.labels" -}}
app.kubernetes.io/name: kerf
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The templates below take a component: (dict "root" . "component" "scheduler"). */}}

{{- define "kerf.name" -}}
{{ include "kerf.fullname" .root }}-{{ .component }}
{{- end }}

{{/* The user as whom the component reaches the API server. */}}
{{- define "kerf.user" -}}
system:serviceaccount:{{ .root.Release.Namespace }}:{{ include "kerf.name" . }}
{{- end }}

{{- define "kerf.selectorLabels" -}}
app.kubernetes.io/name: kerf
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
app.kubernetes.io/component: {{ .component }}
{{- end }}

{{- define "kerf.clusterMetadata" -}}
name: {{ include "kerf.name" . }}
labels:
  {{- include "kerf.labels" .root | nindent 2 }}
  app.kubernetes.io/component: {{ .component }}
{{- with .annotations }}
annotations: {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "kerf.metadata" -}}
{{ include "kerf.clusterMetadata" . }}
namespace: {{ .root.Release.Namespace | quote }}
{{- end }}

{{/* The component's service account, bound to the ClusterRole of the same name. */}}
{{- define "kerf.account" -}}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "kerf.metadata" . | nindent 2 }}
{{- with .root.Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "kerf.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "kerf.name" . }}}
subjects:
  - {kind: ServiceAccount, namespace: {{ .root.Release.Namespace | quote }}, name: {{ include "kerf.name" . }}}
{{- end }}
