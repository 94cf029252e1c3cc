# Bottlerocket's NVIDIA variants; on EKS, after eks.yaml. See docs/getting-started/platforms/bottlerocket.md.
devicePlugin:
  defaults:
    # Bottlerocket writes a CDI specification that suits its own layout, and names each card by its UUID.
    handOver: cdi
