# What Kubeflow makes of a TFJob with --gang-scheduler-name=volcano, and the queue that it names.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: training
spec:
  parent: root
  weight: 3
  reclaimable: false
  capability:
    cpu: 64
    volcano.sh/vgpu-memory: 81920
    volcano.sh/vgpu-cores: 400
  guarantee:
    resource:
      volcano.sh/vgpu-memory: 16384
---
apiVersion: scheduling.volcano.sh/v1beta1
kind: PodGroup
metadata:
  name: mnist
spec:
  minMember: 2
  minTaskMember: {ps: 1, worker: 1}
  minResources: {cpu: 2, volcano.sh/vgpu-memory: 8192}
  queue: training
---
apiVersion: v1
kind: Pod
metadata:
  name: mnist-ps-0
  labels:
    training.kubeflow.org/job-name: mnist
    training.kubeflow.org/replica-type: ps
  annotations:
    scheduling.k8s.io/group-name: mnist
    volcano.sh/task-spec: ps
spec:
  schedulerName: volcano
  restartPolicy: OnFailure
  containers:
    - name: tensorflow
      image: example.com/mnist:1
      resources:
        limits: {cpu: 1}
---
apiVersion: v1
kind: Pod
metadata:
  name: mnist-worker-0
  labels:
    training.kubeflow.org/job-name: mnist
    training.kubeflow.org/replica-type: worker
  annotations:
    scheduling.k8s.io/group-name: mnist
    volcano.sh/task-spec: worker
spec:
  schedulerName: volcano
  restartPolicy: OnFailure
  containers:
    - name: tensorflow
      image: example.com/mnist:1
      resources:
        limits: {cpu: 1, volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 8192}
