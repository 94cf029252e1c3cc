image:
  # `make image` gives the image this name. After `make push IMAGE=...`, set your own.
  repository: localhost/kerf
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # Names of Secrets in the release's namespace.
  pullSecrets: []

# Gives every node cards that do not exist, such as "4xA100-40GB" or "2xH200,1xT4", to try Kerf with no GPU.
simulatedCards: ""

scheduler:
  # One leads; the others keep warm caches and serve admission.
  replicas: 2
  # The card policy of pods that name none. Empty means the scheduler's own default.
  defaultPolicy: ""
  # gang-first or drf-first.
  jobOrder: gang-first
  # Whether a pod that names no queue may use its namespace as one.
  implicitQueues: true
  extraArgs: []
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}

admission:
  # Without it, pods must name the scheduler and give their requests in plain form.
  enabled: true
  # The webhook renews its own certificate.
  certificateLifetime: 8760h
  # Given to pods that ask for a card and name no RuntimeClass. Set it where NVIDIA's runtime is not the default.
  runtimeClassName: ""

# Other projects' spellings. An empty list of namespaces means all.
compat:
  volcano: {enabled: false, namespaces: [], memoryFactor: 1}
  hami: {enabled: false, namespaces: [], memoryFactor: 1, defaultMemoryMiB: 0, defaultCores: 0}
  coscheduling: {enabled: false, namespaces: []}
  yunikorn: {enabled: false, namespaces: []}

# The nodes that have cards. The device plugin and the monitor run on each.
nodes:
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  # Where the driver is installed: /run/nvidia/driver if the GPU Operator installs it.
  driverRoot: /
  kubeletDir: /var/lib/kubelet
  # Holds the limiter and the record of which containers were served. It must not be mounted noexec.
  stateDir: /var/lib/kerf

devicePlugin:
  defaults:
    slotsPerCard: 10
    memoryOvercommit: 1
    coresOvercommit: 1
    # Indices or UUIDs.
    excludeCards: []
    # How cards reach the container runtime: env, volume-mounts or cdi.
    handOver: env
    cdiKind: nvidia.com/gpu
  # Each has a name, a nodeSelector and any keys of defaults. A node takes the first that matches it.
  pools: []
  extraArgs: []
  resources:
    requests: {cpu: 20m, memory: 64Mi}

limiter:
  enabled: true
  # Containers in these namespaces are not held to their shares.
  offNamespaces: []

monitor:
  enabled: true
  extraArgs: []
  resources:
    requests: {cpu: 20m, memory: 64Mi}

observability:
  # ConfigMaps for Grafana's sidecar. An empty namespace means the release's.
  dashboards:
    enabled: true
    namespace: ""
    labels: {grafana_dashboard: "1"}
    annotations: {}
  # These two need the Prometheus Operator.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
