# Kueue charges it 3 pods x 2 cards x 4 GiB = 24Gi, and Kerf starts the three pods together.
apiVersion: batch/v1
kind: Job
metadata:
  name: train
  namespace: default
  labels: {kueue.x-k8s.io/queue-name: vision}
spec:
  parallelism: 3
  completions: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, "600"]
          resources:
            limits: {kerf.sh/vgpu-number: 2, kerf.sh/vgpu-memory: 4Gi}
