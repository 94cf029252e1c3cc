# A quarter of a card, as Volcano vGPU asks for it.
apiVersion: v1
kind: Pod
metadata:
  name: volcano-share
  annotations:
    volcano.sh/vgpu-mode: hami-core
spec:
  schedulerName: volcano
  containers:
    - name: main
      image: example.com/trainer:1
      resources:
        limits:
          cpu: 1 # The loader needs a core.
          volcano.sh/vgpu-number: 1
          volcano.sh/vgpu-memory: 3000
          volcano.sh/vgpu-cores: 25
