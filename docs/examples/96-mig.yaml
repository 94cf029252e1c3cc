# Three replicas, each on a MIG instance of its own. Each gets the smallest profile that covers 8 GiB.
# They need a pool that uses its cards in MIG mode: see docs/how-to/set-up-mig.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: isolated
spec:
  replicas: 3
  selector:
    matchLabels: {app: isolated}
  template:
    metadata:
      labels: {app: isolated}
      annotations:
        kerf.sh/isolation: mig
    spec:
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              kerf.sh/vgpu-memory: 8Gi
