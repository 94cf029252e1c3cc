# The names of Kerf's objects start with RELEASE-kerf. These replace "kerf", or all of it. Choose them at install.
nameOverride: ""
fullnameOverride: ""
# For every object, and every pod.
commonLabels: {}
# For every object. Pods have podAnnotations.
commonAnnotations: {}

image:
  # `make image` gives the image this name. After `make push IMAGE=...`, set your own.
  repository: localhost/kerf
  # Empty means the chart's appVersion.
  tag: ""
  # sha256:..., which outranks the tag.
  digest: ""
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
  # Keeps tenants from escaping reclaim or choosing their own priority. See docs/concepts/security.md before you turn it on.
  restrictTenants: false
  # With restrictTenants, the longest that a tenant's pod may take to end.
  tenantGracePeriod: 10m
  # The longest that a queue below its fair share waits before work of any age is evicted for it. 0s evicts at once.
  reclaimPatience: 6h
  # How long a job waits before movable pods are moved for it, and the most pods that are moved in any hour.
  consolidateAfter: 5m
  maxMovesPerHour: 60
  # Move all pods off a node that has less than this percentage of its cards granted, and keep it empty for so long. 0 empties none.
  emptyNodesBelow: 0
  keepEmptyFor: 30m
  # Counts past use in fair shares, at half its weight after so long, such as 168h. 0s counts none.
  fairShareHalfLife: 0s
  # Whether to evict a node's pods with cards when the GPU Operator upgrades its driver.
  evictForDriverUpgrades: true
  # The pod labels by which `kerf usage` can group. "*" is all but those that Kubernetes's controllers add.
  billLabels: ["*"]
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  affinity: {}
  serviceAccount: {create: true, name: "", annotations: {}}
  priorityClassName: system-cluster-critical
  # Empty spreads the replicas over nodes where it can. A constraint with no labelSelector gets the scheduler's.
  topologySpreadConstraints: []
  # A Deployment's strategy. Empty starts a new pod before it stops an old one; on the host's network, the reverse.
  updateStrategy: {}
  # For an API server that cannot reach the pods' network. These two ports and admission.port are then the node's.
  hostNetwork: false
  metricsPort: 8080
  healthPort: 8081
  # Gives the scheduler's Lease and binds the API priority that kube-scheduler's have.
  flowSchemas: true
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}

admission:
  # Without it, pods must name the scheduler and give their requests in plain form.
  enabled: true
  port: 9443
  # A label selector. In other namespaces it is as if admission were off.
  namespaceSelector: {}
  # For the two webhook configurations.
  annotations: {}
  # The webhook renews its own certificate.
  certificateLifetime: 8760h
  # Makes Kueue's quota count cards times size, and a gang of each Workload. Kueue needs a setting too: see docs/how-to/kueue.md.
  kueue: false
  # Given to pods that ask for a card and name no RuntimeClass. Only handOver env and volume-mounts can need one.
  runtimeClassName: ""
  # Pods that ask for a card tolerate these: KEY:EFFECT for any value, or KEY=VALUE:EFFECT.
  toleratedTaints: ["nvidia.com/gpu:NoSchedule"]
  # More operators' kinds on which Kerf is to read its labels and annotations, as in workload-kinds.yaml.
  workloadKinds: []

# Lets Karpenter or Cluster Autoscaler add and remove nodes with cards. Each type of node also needs a NodeType.
autoscaling:
  enabled: false
  # How long a type is asked for in vain before others are preferred.
  scaleUpTimeout: 15m

# Other projects' spellings. An empty list of namespaces means all.
compat:
  # reclaim lets its queues evict for a fair share. tierLabels names a node label for each tier of networkTopology, from tier 1 up.
  volcano: {enabled: false, namespaces: [], memoryFactor: 1, reclaim: false, tierLabels: []}
  # resourceNames holds those that the site has renamed, by the keys number, memory, percentage and cores.
  hami: {enabled: false, namespaces: [], memoryFactor: 1, defaultMemoryMiB: 0, defaultCores: 0, resourceNames: {}}
  coscheduling: {enabled: false, namespaces: []}
  yunikorn: {enabled: false, namespaces: []}
  # cardMemoryMiB lets its queues count the pods that ask by gpu-memory.
  kai: {enabled: false, namespaces: [], cardMemoryMiB: 0}

# The nodes that have cards. The device plugin and the monitor run on each.
nodes:
  nodeSelector: {}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  # The folder of the node in which the driver is installed. Empty means that each node finds its own.
  driverRoot: ""
  # The kubelet's --root-dir, which holds pod-resources.
  kubeletDir: /var/lib/kubelet
  # Kubernetes keeps this folder here whatever the root is. Change it only for a kubelet that was altered to move it.
  devicePluginsDir: /var/lib/kubelet/device-plugins
  # Holds the limiter and the record of which containers were served. It must not be mounted noexec.
  stateDir: /var/lib/kerf

devicePlugin:
  defaults:
    slotsPerCard: 10
    memoryOvercommit: 1
    coresOvercommit: 1
    # Indices or UUIDs.
    excludeCards: []
    # How cards reach a container: auto, devices, env, volume-mounts or cdi.
    handOver: auto
    cdiKind: nvidia.com/gpu
    # Cards in MIG mode: leaveOut, onDemand (Kerf cuts an instance for each share) or existing (someone else cuts them).
    mig: leaveOut
    # With onDemand, turn MIG mode on for each card that has it, once the card is idle.
    enableMIG: false
  # Each has a name, a nodeSelector, any keys of defaults, and perhaps a driverRoot. A node takes the first that matches it.
  pools: []
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  affinity: {}
  serviceAccount: {create: true, name: "", annotations: {}}
  priorityClassName: system-node-critical
  # A DaemonSet's, but with no surge. Empty replaces the pods of 10% of the nodes at a time.
  updateStrategy: {}
  resources:
    requests: {cpu: 20m, memory: 64Mi}

limiter:
  enabled: true
  # Containers in these namespaces are not held to their shares.
  offNamespaces: []

monitor:
  enabled: true
  extraArgs: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  affinity: {}
  serviceAccount: {create: true, name: "", annotations: {}}
  priorityClassName: ""
  # A DaemonSet's. Empty replaces the pods of 10% of the nodes at a time.
  updateStrategy: {}
  resources:
    requests: {cpu: 20m, memory: 64Mi}

# Runs `kerf dashboard` in the cluster, for all whom Kubernetes knows. See docs/how-to/share-the-dashboard.md.
dashboard:
  enabled: false
  # Each replica reads the cluster and its monitors for itself.
  replicas: 1
  # The path under which it is served, such as /gpus.
  path: /
  # What the page calls the cluster. Empty means the API server's address.
  clusterName: ""
  # A Prometheus that scrapes Kerf, for history. Give a token for it in extraEnv, as KERF_PROMETHEUS_TOKEN.
  prometheusURL: ""
  # A Secret of type kubernetes.io/tls. With one, the Service speaks HTTPS on port 443, and else HTTP on port 80.
  tlsSecret: ""
  serviceAnnotations: {}
  ingress:
    enabled: false
    host: ""
    className: ""
    # The host's certificate. Leave it empty only if something else ends TLS, since viewers send their tokens.
    tlsSecret: ""
    annotations: {}
  nodeSelector: {}
  tolerations: []
  extraEnv: []
  podLabels: {}
  podAnnotations: {}
  affinity: {}
  serviceAccount: {create: true, name: "", annotations: {}}
  priorityClassName: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}

# The Job that takes Kerf's inventory and capacity off the nodes after `helm uninstall`.
# It has the scheduler's nodeSelector and tolerations.
cleanup:
  enabled: true
  podLabels: {}
  podAnnotations: {}
  serviceAccount: {create: true, name: "", annotations: {}}

# A ResourceQuota that permits the critical priority classes, for clusters that refuse them without one, as GKE does.
criticalPodsQuota: false

# Lets the pods use the security context constraints that they need, and leaves it to OpenShift to choose their user.
openShift: false

# Closes every port of Kerf's pods but the webhook's, the metrics' and the dashboard's.
networkPolicy:
  enabled: false
  # The peers that may connect; empty means all. The API server calls the webhook, and reads the monitor's metrics
  # port for `kerf top`.
  webhookFrom: []
  metricsFrom: []
  dashboardFrom: []
  # Egress rules; empty allows all. Kerf's pods call only the API server, and the dashboard its prometheusURL.
  egress: []

observability:
  # ConfigMaps for Grafana's sidecar. An empty namespace means the release's.
  dashboards:
    enabled: true
    namespace: ""
    labels: {grafana_dashboard: "1"}
    annotations: {}
  # These three need the Prometheus Operator.
  podMonitor:
    enabled: false
    interval: 30s
    labels: {}
  alerts:
    enabled: false
    labels: {}
  # The hourly sums that `kerf usage` and the bill's dashboard read.
  recordingRules:
    enabled: false
    labels: {}
