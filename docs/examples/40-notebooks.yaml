# Half of whichever card is chosen. With no cores named, it runs on what is spare.
apiVersion: v1
kind: Pod
metadata:
  name: notebook-eda
  namespace: sandbox
  annotations:
    kerf.sh/card-models: L40S
    simulated.kerf.sh/load: idle
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory-percentage: 50
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook-plots
  namespace: sandbox
  annotations:
    kerf.sh/card-models: A100
    simulated.kerf.sh/load: idle
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory: 28Gi
---
apiVersion: v1
kind: Pod
metadata:
  name: notebook-llm
  namespace: sandbox
  annotations:
    kerf.sh/card-models: H100
    simulated.kerf.sh/load: idle
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory: 24Gi
