{{- $self := dict "root" . "component" "scheduler" }}
{{- $values := .Values.scheduler }}
{{- $metricsPort := $values.metricsPort | default 8080 }}
{{- $healthPort := $values.healthPort | default 8081 }}
{{- $webhookPort := include "kerf.webhookPort" . }}
{{- if ne 3 (list $metricsPort $healthPort $webhookPort | toStrings | uniq | len) }}
{{- fail "scheduler.metricsPort, scheduler.healthPort and admission.port must differ" }}
{{- end }}
{{- $rollout := dict "maxSurge" 1 "maxUnavailable" 0 }}
{{- if $values.hostNetwork }}
{{- /* A further pod might find no node on which its ports are free. */}}
{{- $rollout = dict "maxSurge" 0 "maxUnavailable" 1 }}
{{- end }}
{{- $acrossNodes := dict "topologyKey" "kubernetes.io/hostname" "maxSkew" 1 "whenUnsatisfiable" "ScheduleAnyway" }}
{{- $ownPods := dict "labelSelector" (dict "matchLabels" (include "kerf.selectorLabels" $self | fromYaml)) "matchLabelKeys" (list "pod-template-hash") -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  replicas: {{ $values.replicas }}
  selector:
    matchLabels: {{- include "kerf.selectorLabels" $self | nindent 6 }}
  strategy: {{- include "kerf.updateStrategy" (merge $rollout $self) | nindent 4 }}
  template:
    metadata: {{- include "kerf.podMetadata" $self | nindent 6 }}
    spec:
      {{- include "kerf.podSpec" $self | nindent 6 }}
      {{- include "kerf.placement" $values | nindent 6 }}
      {{- if $values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      topologySpreadConstraints:
        {{- range $values.topologySpreadConstraints | default (list $acrossNodes) }}
        - {{ merge (dict) . (hasKey . "labelSelector" | ternary (dict) $ownPods) | toYaml | indent 10 | trim }}
        {{- end }}
      containers:
        - name: scheduler
          {{- include "kerf.image" . | nindent 10 }}
          command: [kerf-scheduler]
          args:
            - --leader-elect-namespace={{ .Release.Namespace }}
            - --metrics-bind-address=:{{ $metricsPort }}
            - --health-probe-bind-address=:{{ $healthPort }}
            {{- /* On the host's network, loopback is open to all that runs there. */}}
            {{- if not (or $values.hostNetwork (has "8082" (list $metricsPort $healthPort $webhookPort | toStrings))) }}
            - --dump-port=8082
            {{- end }}
            {{- with $values.defaultPolicy }}
            - --default-policy={{ . }}
            {{- end }}
            - --job-order={{ $values.jobOrder }}
            - --implicit-queues={{ $values.implicitQueues }}
            {{- if $values.restrictTenants }}
            - --restrict-tenants
            - --tenant-grace-period={{ dig "tenantGracePeriod" "10m" $values }}
            {{- end }}
            - --reclaim-patience={{ dig "reclaimPatience" "6h" $values }}
            - --consolidate-after={{ dig "consolidateAfter" "5m" $values }}
            - --max-moves-per-hour={{ dig "maxMovesPerHour" 60 $values }}
            - --empty-nodes-below={{ dig "emptyNodesBelow" 0 $values }}
            - --keep-empty-for={{ dig "keepEmptyFor" "30m" $values }}
            - --fair-share-half-life={{ dig "fairShareHalfLife" "0s" $values }}
            - --evict-for-driver-upgrades={{ dig "evictForDriverUpgrades" true $values }}
            - {{ dig "billLabels" (list "*") $values | join "," | printf "--bill-labels=%s" | quote }}
            {{- if (.Values.autoscaling).enabled }}
            - --stand-in-template={{ .Release.Namespace }}/{{ include "kerf.name" (dict "root" . "component" "stand-in") }}
            - --scale-up-timeout={{ dig "scaleUpTimeout" "15m" .Values.autoscaling }}
            {{- end }}
            {{- include "kerf.admissionArgs" . | nindent 12 }}
            {{- include "kerf.compatArgs" . | nindent 12 }}
            {{- range $values.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          {{- with $values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: {{ $metricsPort }}}
            - {name: health, containerPort: {{ $healthPort }}}
            - {name: webhook, containerPort: {{ $webhookPort }}}
          {{- include "kerf.probes" "health" | nindent 10 }}
          lifecycle:
            # Serves admission until the Service has stopped sending it here.
            preStop:
              sleep: {seconds: 5}
          resources: {{- toYaml $values.resources | nindent 12 }}
          securityContext: {{- include "kerf.restricted" . | nindent 12 }}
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
