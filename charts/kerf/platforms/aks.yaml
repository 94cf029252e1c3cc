# Azure Kubernetes Service. See docs/getting-started/platforms/aks.md.
admission:
  # Otherwise AKS edits each webhook's namespaceSelector, and server-side apply then fails an upgrade with a conflict.
  annotations: {admissions.enforcer/disabled: "true"}
  # That edit keeps webhooks out of AKS's own namespaces, and so does this.
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.azure.com/managedby, operator: NotIn, values: [aks]}
  # AKS's guides give a GPU node pool the second of these.
  toleratedTaints: ["nvidia.com/gpu:NoSchedule", "sku=gpu:NoSchedule"]
nodes:
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
    - {key: sku, operator: Equal, value: gpu, effect: NoSchedule}
