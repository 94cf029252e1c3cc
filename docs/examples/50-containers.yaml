# The init container has ended when the others start, so it adds nothing to their charge. The sidecar does.
apiVersion: v1
kind: Pod
metadata:
  name: transcribe
  namespace: speech
  annotations:
    kerf.sh/card-models: A100
    simulated.kerf.sh/load: bursty
spec:
  initContainers:
    - name: compile
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [nvidia-smi]
      resources:
        limits:
          kerf.sh/vgpu-memory: 8Gi
    - name: denoise
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      restartPolicy: Always
      resources:
        limits:
          kerf.sh/vgpu-memory: 2Gi
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory: 10Gi
          kerf.sh/vgpu-cores: 30
