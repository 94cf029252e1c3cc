# One annotation makes a Job a gang: all four pods start, or none does.
apiVersion: batch/v1
kind: Job
metadata:
  name: acoustic
  namespace: speech
  annotations:
    kerf.sh/min-member: "4"
spec:
  parallelism: 4
  completions: 4
  completionMode: Indexed
  template:
    metadata:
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
              kerf.sh/vgpu-memory: 18Gi
              kerf.sh/vgpu-cores: 45
