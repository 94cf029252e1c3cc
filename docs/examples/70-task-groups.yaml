# Parameter servers on different machines, and the workers around them.
apiVersion: kerf.sh/v1alpha1
kind: PodGroup
metadata:
  name: resnet
  namespace: vision
spec:
  minMember: 6
  taskGroups:
    - {groupName: ps, minMember: 2, placement: {spread: true}}
    - {groupName: worker, minMember: 4, placement: {near: ps}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: resnet-ps
  namespace: vision
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata:
      labels:
        kerf.sh/pod-group: resnet
        kerf.sh/task-group: ps
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              cpu: 4
              memory: 16Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: resnet-worker
  namespace: vision
spec:
  parallelism: 4
  completions: 4
  completionMode: Indexed
  template:
    metadata:
      labels:
        kerf.sh/pod-group: resnet
        kerf.sh/task-group: worker
      annotations:
        kerf.sh/card-models: A100
        simulated.kerf.sh/load: busy
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              kerf.sh/vgpu-memory: 20Gi
              kerf.sh/vgpu-cores: 50
