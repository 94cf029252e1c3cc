apiVersion: v1
kind: Pod
metadata:
  name: hami-share
  annotations:
    nvidia.com/use-gputype: "A100, H100"
    hami.io/gpu-scheduler-policy: binpack
spec:
  containers:
    - name: main
      image: example.com/server:1
      resources:
        limits:
          nvidia.com/gpu: 2
          nvidia.com/gpumem: 4096
          nvidia.com/gpucores: 30
