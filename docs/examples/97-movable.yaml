# It loses nothing by a restart, so it may be moved to make room for a larger job. `kerf simulate moves` says when it would be.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: thumbnails
  namespace: default
  annotations:
    kerf.sh/movable: "true"
spec:
  selector:
    matchLabels: {app: thumbnails}
  template:
    metadata:
      labels: {app: thumbnails}
      annotations:
        kerf.sh/card-models: L40S, T4
        kerf.sh/policy: worst-fit
    spec:
      containers:
        - name: main
          image: nvidia/cuda:12.8.1-base-ubuntu24.04
          command: [sleep, infinity]
          resources:
            limits:
              kerf.sh/vgpu-memory: 4Gi
