# Servers that share cards, each with its part of the memory and the cores.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat
  namespace: serving
spec:
  replicas: 3
  selector:
    matchLabels: {app: chat}
  template:
    metadata:
      labels: {app: chat}
      annotations:
        kerf.sh/card-models: H100
        simulated.kerf.sh/load: bursty
    spec:
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              kerf.sh/vgpu-memory: 32Gi
              kerf.sh/vgpu-cores: 40
---
# idle-first puts the replicas on different cards.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: embed
  namespace: serving
spec:
  replicas: 4
  selector:
    matchLabels: {app: embed}
  template:
    metadata:
      labels: {app: embed}
      annotations:
        kerf.sh/card-models: L40S
        kerf.sh/policy: idle-first
        simulated.kerf.sh/load: busy
    spec:
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              kerf.sh/vgpu-memory: 10Gi
              kerf.sh/vgpu-cores: 20
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ocr
  namespace: serving
spec:
  replicas: 3
  selector:
    matchLabels: {app: ocr}
  template:
    metadata:
      labels: {app: ocr}
      annotations:
        kerf.sh/card-models: T4
        simulated.kerf.sh/load: bursty
    spec:
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              kerf.sh/vgpu-memory: 6Gi
              kerf.sh/vgpu-cores: 30
