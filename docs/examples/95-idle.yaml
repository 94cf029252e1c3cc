# A notebook that nobody uses. After a minute its queue's idle setting, which it has from research, warns it.
apiVersion: v1
kind: Pod
metadata:
  name: forgotten
  namespace: vision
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
          kerf.sh/vgpu-memory: 1Gi
