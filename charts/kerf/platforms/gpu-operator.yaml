# Beside NVIDIA's GPU Operator, installed with devicePlugin.enabled=false. See docs/getting-started/platforms/gpu-operator.md.
nodes:
  # The Operator gives this label to each node that has one of NVIDIA's cards.
  nodeSelector: {nvidia.com/gpu.present: "true"}
