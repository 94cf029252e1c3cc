# Turns on each value that adds a flag, a mount or a rule.
image:
  pullSecrets: [registry]
scheduler:
  defaultPolicy: idle-first
admission:
  runtimeClassName: nvidia
  kueue: true
compat:
  volcano: {enabled: true, namespaces: [a, b], memoryFactor: 10}
  hami: {enabled: true, defaultMemoryMiB: 2048, defaultCores: 10}
  coscheduling: {enabled: true}
  yunikorn: {enabled: true}
limiter:
  offNamespaces: [a, b]
devicePlugin:
  pools:
    - {name: dense, nodeSelector: {pool: dense}, slotsPerCard: 20, memoryOvercommit: 1.5, excludeCards: [0, "1", GPU-8a2f], handOver: cdi}
dashboard:
  enabled: true
  path: /gpus/
  clusterName: "research: west"
  prometheusURL: http://prometheus.monitoring:9090
  tlsSecret: dashboard-tls
  serviceAnnotations: {example.com/backend: https}
  ingress: {enabled: true, host: tools.example.com, className: internal, tlsSecret: tools-tls, annotations: {example.com/sign-in: "true"}}
