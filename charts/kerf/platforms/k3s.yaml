# k3s. See docs/getting-started/platforms/k3s.md.
admission:
  # k3s makes this class. Before containerd 2, CDI is off, and only the class brings in NVIDIA's toolkit.
  runtimeClassName: nvidia
