{{- /* After `helm uninstall`, takes Kerf's annotations and capacity off every node. */}}
{{- /* `helm template | kubectl apply` starts the Job at once. It then finds the plugin's DaemonSet, and does nothing. */}}
{{- if dig "enabled" true (.Values.cleanup | default dict) }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $self := dict "root" . "component" "cleanup" "annotations" $hook -}}
{{ include "kerf.account" $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "kerf.clusterMetadata" $self | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list]}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  backoffLimit: 3
  # A Job cannot be changed, so one that kubectl made would fail the next apply.
  ttlSecondsAfterFinished: 300
  template:
    metadata: {{- include "kerf.podMetadata" $self | nindent 6 }}
    spec:
      {{- include "kerf.podSpec" $self | nindent 6 }}
      restartPolicy: Never
      {{- include "kerf.placement" .Values.scheduler | nindent 6 }}
      containers:
        - name: cleanup
          {{- include "kerf.image" . | nindent 10 }}
          command: [kerf-device-plugin, cleanup]
          resources:
            requests: {cpu: 10m, memory: 64Mi}
          securityContext: {{- include "kerf.restricted" . | nindent 12 }}
{{- if (.Values.networkPolicy).enabled }}
---
{{ include "kerf.networkPolicy" $self }}
{{- end }}
{{- end }}
