# k0s. See docs/getting-started/platforms/k0s.md.
nodes:
  kubeletDir: /var/lib/k0s/kubelet
