# Something for every panel: a queue with bounds, a gang that fits, and a pod that does not.
apiVersion: kerf.sh/v1alpha1
kind: Queue
metadata: {name: vision}
spec:
  guarantee: {kerf.sh/vgpu-memory: 40Gi}
  limit: {kerf.sh/vgpu-memory: 150Gi}
  cards: [{models: [A100], guarantee: 1, limit: 2}, {models: [B200], limit: 1}]    # no card is a B200, which is a warning
---
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: worker-0
    labels: &labels {kerf.sh/queue: vision, kerf.sh/pod-group: resnet}
    annotations: &annotations {kerf.sh/min-member: "2"}
  spec: &spec
    schedulerName: kerf
    containers:
    - name: main
      image: example
      resources:
        limits: {kerf.sh/vgpu-number: 1, kerf.sh/vgpu-memory: 8192, kerf.sh/vgpu-cores: 25}
- apiVersion: v1
  kind: Pod
  metadata: {name: worker-1, labels: *labels, annotations: *annotations}
  spec: *spec
- apiVersion: v1
  kind: Pod
  metadata: {name: too-large}
  spec:
    schedulerName: kerf
    containers:
    - name: main
      image: example
      resources:
        limits: {kerf.sh/vgpu-number: 1, kerf.sh/vgpu-memory: 65536}
