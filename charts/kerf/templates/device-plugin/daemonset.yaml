{{- $self := dict "root" . "component" "device-plugin" }}
{{- $nodes := .Values.nodes }}
{{- $real := not .Values.simulatedCards }}
{{- $config := include "kerf.nodeConfig" . -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
data:
  config.yaml: | {{- $config | nindent 4 }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {{- include "kerf.metadata" $self | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "kerf.selectorLabels" $self | nindent 6 }}
  # Two plugins on one node would fight over the kubelet's socket, so the schema allows no surge.
  updateStrategy: {{- include "kerf.updateStrategy" (merge (dict "maxSurge" 0 "maxUnavailable" "10%") $self) | nindent 4 }}
  template:
    metadata: {{- include "kerf.podMetadata" (merge (dict "podAnnotations" (dict "checksum/config" (sha256sum $config))) $self) | nindent 6 }}
    spec:
      {{- include "kerf.podSpec" $self | nindent 6 }}
      {{- $tolerations := $nodes.tolerations }}
      {{- if (.Values.autoscaling).enabled }}
      {{- $tolerations = append ($tolerations | default list) (dict "key" "startup-taint.cluster-autoscaler.kubernetes.io/kerf" "operator" "Exists") }}
      {{- end }}
      {{- include "kerf.placement" (dict "nodeSelector" $nodes.nodeSelector "tolerations" $tolerations) | nindent 6 }}
      # NVML and cgroups name processes by their IDs on the host.
      hostPID: {{ $real }}
      containers:
        - name: device-plugin
          {{- include "kerf.image" . | nindent 10 }}
          command: [kerf-device-plugin]
          args:
            - --config=/etc/kerf/config.yaml
            - --state-dir={{ $nodes.stateDir }}
            - --limiter={{ .Values.limiter.enabled }}
            - --limiter-library=/usr/lib/kerf/libkerf.so
            {{- with .Values.limiter.offNamespaces }}
            - --limiter-off-namespaces={{ join "," . }}
            {{- end }}
            {{- if $real }}
            - --host-root=/host
            - --cdi-dirs=/host/etc/cdi,/var/run/cdi
            {{- else }}
            - --simulated-cards={{ .Values.simulatedCards }}
            {{- end }}
            {{- include "kerf.compatArgs" . | nindent 12 }}
            {{- range .Values.devicePlugin.extraArgs }}
            - {{ . | quote }}
            {{- end }}
          env: {{- include "kerf.nodeEnv" .Values.devicePlugin.extraEnv | nindent 12 }}
          ports:
            - {name: health, containerPort: 8081}
          {{- include "kerf.probes" "health" | nindent 10 }}
          resources: {{- toYaml .Values.devicePlugin.resources | nindent 12 }}
          # The kubelet's sockets belong to root.
          securityContext: {{- include ($real | ternary "kerf.withCards" "kerf.confined") 0 | nindent 12 }}
          volumeMounts:
            - {name: config, mountPath: /etc/kerf, readOnly: true}
            - {name: device-plugins, mountPath: /var/lib/kubelet/device-plugins}
            - {name: pod-resources, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
            # At the host's own path, since the plugin tells the runtime to mount files from it.
            - {name: state, mountPath: {{ $nodes.stateDir | quote }}}
            {{- if $real }}
            # Writable, since that is how NVML sets a cgroup's memory limit.
            - {name: cgroups, mountPath: /sys/fs/cgroup}
            {{- include "kerf.hostMount" . | nindent 12 }}
            - {name: cdi, mountPath: /var/run/cdi}
            {{- end }}
      volumes:
        - name: config
          configMap: {name: {{ include "kerf.name" $self }}}
        - name: device-plugins
          hostPath: {path: {{ $nodes.devicePluginsDir | default "/var/lib/kubelet/device-plugins" | quote }}, type: Directory}
        - name: pod-resources
          hostPath: {path: "{{ $nodes.kubeletDir }}/pod-resources", type: Directory}
        - name: state
          hostPath: {path: {{ $nodes.stateDir | quote }}, type: DirectoryOrCreate}
        {{- if $real }}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        {{- include "kerf.hostVolume" . | nindent 8 }}
        - name: cdi
          hostPath: {path: /var/run/cdi, type: DirectoryOrCreate}
        {{- end }}
