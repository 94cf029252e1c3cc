# Amazon EKS. See docs/getting-started/platforms/eks.md.
devicePlugin:
  affinity: &notAutoMode
    # The nodes of Auto Mode run NVIDIA's device plugin, which cannot be turned off.
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions:
              - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [auto]}
monitor:
  affinity: *notAutoMode
