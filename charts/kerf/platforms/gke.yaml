# Google Kubernetes Engine, Standard node pools. See docs/getting-started/platforms/gke.md.
criticalPodsQuota: true
admission:
  # The firewall of a private cluster lets the control plane reach only this port and 443.
  port: 10250
nodes:
  # Only the nodes on which Google's device plugin is off.
  nodeSelector: {gke-no-default-nvidia-gpu-device-plugin: "true"}
  # Container-Optimized OS mounts /var noexec, so the limiter could not load from there.
  stateDir: /home/kubernetes/bin/kerf
