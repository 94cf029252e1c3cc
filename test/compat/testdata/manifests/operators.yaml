apiVersion: v1
kind: ConfigMap
metadata:
  name: yunikorn-configs
data:
  queues.yaml: |
    partitions:
      - name: default
        placementrules: [{name: provided}]
        queues:
          - name: root
            queues:
              - name: Research
                resources:
                  max: {vcore: 64, memory: 256Gi, nvidia.com/gpu: 8}
                queues:
                  - name: vision
                    maxapplications: 10
                    resources:
                      guaranteed: {vcore: 8}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
spec:
  parallelism: 2
  template:
    metadata:
      labels:
        applicationId: Sweep_01
        queue: root.research.vision
      annotations:
        yunikorn.apache.org/task-group-name: worker
        yunikorn.apache.org/task-groups: |
          [{"name": "worker", "minMember": 2, "minResource": {"cpu": "1"}}]
        yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=60 gangSchedulingStyle=Hard
    spec:
      schedulerName: yunikorn
      restartPolicy: Never
      containers:
        - {name: main, image: example.com/sweep:1}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shards
  annotations:
    scheduling.volcano.sh/group-min-member: "2"
    scheduling.volcano.sh/queue-name: serving
spec:
  replicas: 2
  selector:
    matchLabels: {app: shards}
  template:
    metadata:
      labels: {app: shards}
    spec:
      schedulerName: volcano
      containers:
        - name: main
          image: example.com/server:1
          resources:
            limits:
              volcano.sh/vgpu-number: 1
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: bert
spec:
  runPolicy:
    schedulingPolicy: {minAvailable: 3}
  pytorchReplicaSpecs:
    Master: &replica
      replicas: 1
      template:
        spec:
          containers:
            - name: pytorch
              image: example.com/bert:1
              resources:
                limits:
                  nvidia.com/gpu: 1
    Worker:
      <<: *replica
      replicas: 2
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: gpus
  namespace: speech
spec:
  hard:
    limits.nvidia.com/gpumem: 30720
    requests.nvidia.com/gpu: 4
