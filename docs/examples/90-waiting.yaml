# After the other examples, these have to wait. Ask `kerf why` about each.
# No card has this much free.
apiVersion: v1
kind: Pod
metadata:
  name: large-model
  namespace: sandbox
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory: 64Gi
---
# It would take the speech queue past its limit.
apiVersion: v1
kind: Pod
metadata:
  name: one-too-many
  namespace: speech
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory: 24Gi
---
# Only some of this gang would fit, so none of it is placed. MaxRetry holds no cards back meanwhile.
apiVersion: kerf.sh/v1alpha1
kind: PodGroup
metadata:
  name: pretrain
  namespace: vision
spec:
  minMember: 4
  schedulingPolicy:
    name: MaxRetry
    parameters: {maxRetries: "10000", retrySeconds: "10"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: pretrain
  namespace: vision
spec:
  parallelism: 4
  completions: 4
  completionMode: Indexed
  template:
    metadata:
      labels:
        kerf.sh/pod-group: pretrain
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
              kerf.sh/vgpu-number: 1
