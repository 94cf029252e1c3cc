# What Kubeflow makes of a PyTorchJob with --gang-scheduler-name=kerf.
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: bert
spec:
  minMember: 2
  minResources: {cpu: 2}
  scheduleTimeoutSeconds: 60
---
apiVersion: v1
kind: Pod
metadata:
  name: bert-master-0
  labels:
    scheduling.x-k8s.io/pod-group: bert
    training.kubeflow.org/replica-type: master
spec:
  schedulerName: kerf
  containers:
    - name: pytorch
      image: example.com/bert:1
      resources:
        limits: {cpu: 1, kerf.sh/vgpu-memory: 2Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: bert-worker-0
  labels:
    scheduling.x-k8s.io/pod-group: bert
    training.kubeflow.org/replica-type: worker
spec:
  schedulerName: kerf
  containers:
    - name: pytorch
      image: example.com/bert:1
      resources:
        limits: {cpu: 1, kerf.sh/vgpu-memory: 2Gi}
