# A number of cards and nothing else takes them whole.
# simulated.kerf.sh/load picks the made-up load on simulated cards, and means nothing on real ones.
apiVersion: v1
kind: Pod
metadata:
  name: finetune
  namespace: vision
  annotations:
    kerf.sh/card-models: H100
    simulated.kerf.sh/load: busy
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-number: 2
