{{- $self := dict "root" . "component" "scheduler" }}
{{- $values := .Values.scheduler -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{- include "kerf.selectorLabels" $self | nindent 6 }}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {{- include "kerf.selectorLabels" $self | nindent 8 }}
    spec:
      serviceAccountName: {{ include "kerf.name" $self }}
      priorityClassName: {{ $values.priorityClassName | quote }}
      {{- include "kerf.placement" $values | nindent 6 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels: {{- include "kerf.selectorLabels" $self | nindent 14 }}
      containers:
        - name: scheduler
          {{- include "kerf.image" . | nindent 10 }}
          command: [kerf-scheduler]
          args:
            - --leader-elect-namespace={{ .Release.Namespace }}
            {{- with $values.defaultPolicy }}
            - --default-policy={{ . }}
            {{- end }}
            - --job-order={{ $values.jobOrder }}
            - --implicit-queues={{ $values.implicitQueues }}
            {{- include "kerf.admissionArgs" . | nindent 12 }}
            {{- include "kerf.compatArgs" . | nindent 12 }}
            {{- range $values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            - {name: webhook, containerPort: 9443}
          {{- include "kerf.probes" "health" | nindent 10 }}
          lifecycle:
            # Serves admission until the Service has stopped sending it here.
            preStop:
              sleep: {seconds: 5}
          resources: {{- toYaml $values.resources | nindent 12 }}
          securityContext: {{- include "kerf.confined" 65532 | nindent 12 }}
{{- if gt (int $values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "kerf.selectorLabels" $self | nindent 6 }}
{{- end }}
