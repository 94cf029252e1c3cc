# The least that a pod has to say: 4 GiB of any card.
apiVersion: v1
kind: Pod
metadata:
  name: hello
spec:
  containers:
    - name: main
      image: nvidia/cuda:12.8.1-base-ubuntu24.04
      command: [sleep, infinity]
      resources:
        limits:
          kerf.sh/vgpu-memory: 4Gi
