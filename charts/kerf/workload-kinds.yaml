# The operators' kinds on which Kerf reads its labels and annotations. docs/how-to/operators.md describes the fields.
- group: leaderworkerset.x-k8s.io
  kind: LeaderWorkerSet
  resource: leaderworkersets
  gangs: .spec.replicas
  groupBy: [leaderworkerset.sigs.k8s.io/name, leaderworkerset.sigs.k8s.io/group-index, leaderworkerset.sigs.k8s.io/template-revision-hash]
  sizeAnnotation: leaderworkerset.sigs.k8s.io/size
  parts:
    - {at: .spec.leaderWorkerTemplate, template: [.leaderTemplate, .workerTemplate]}
    - at: .spec.leaderWorkerTemplate
      template: [.workerTemplate]
      count: [.size]
      less: 1
      laterIf: [.spec.startupPolicy=LeaderReady, .metadata.annotations.leaderworkerset\.sigs\.k8s\.io/exclusive-topology]
- group: jobset.x-k8s.io
  kind: JobSet
  resource: jobsets
  laterPartsApart: true
  # With an exclusive topology, a Job's other pods are refused until its first is bound.
  firstAloneIf: [.metadata.annotations.alpha\.jobset\.sigs\.k8s\.io/exclusive-topology]
  parts:
    - &job
      at: .spec.replicatedJobs[0]
      template: [.template.spec.template]
      count: [.replicas, .template.spec.parallelism]
      atMost: [.replicas, .template.spec.completions]
    - <<: *job
      at: .spec.replicatedJobs[1:]
      laterIf: [.dependsOn, .spec.startupPolicy.startupPolicyOrder=InOrder]
- {group: kubeflow.org, kind: PyTorchJob, resource: pytorchjobs, parts: [{at: .spec.pytorchReplicaSpecs.*, count: [.replicas]}]}
- {group: kubeflow.org, kind: TFJob, resource: tfjobs, parts: [{at: .spec.tfReplicaSpecs.*, count: [.replicas]}]}
- {group: kubeflow.org, kind: XGBoostJob, resource: xgboostjobs, parts: [{at: .spec.xgbReplicaSpecs.*, count: [.replicas]}]}
- {group: kubeflow.org, kind: PaddleJob, resource: paddlejobs, parts: [{at: .spec.paddleReplicaSpecs.*, count: [.replicas]}]}
- {group: kubeflow.org, kind: JAXJob, resource: jaxjobs, parts: [{at: .spec.jaxReplicaSpecs.*, count: [.replicas]}]}
- group: kubeflow.org
  kind: MPIJob
  resource: mpijobs
  parts:
    - {at: .spec.mpiReplicaSpecs.Worker, count: [.replicas]}
    - {at: .spec.mpiReplicaSpecs.Launcher, laterIf: [.spec.launcherCreationPolicy=WaitForWorkersReady]}
- group: ray.io
  kind: RayCluster
  resource: rayclusters
  parts:
    - {at: .spec.headGroupSpec}
    - {at: '.spec.workerGroupSpecs[*]', count: [.replicas, .numOfHosts], unless: [.spec.enableInTreeAutoscaling=true]}
    - {at: '.spec.workerGroupSpecs[*]', count: [.minReplicas, .numOfHosts], if: [.spec.enableInTreeAutoscaling=true]}
- group: ray.io
  kind: RayJob
  resource: rayjobs
  parts:
    - {at: .spec.rayClusterSpec.headGroupSpec}
    - {at: '.spec.rayClusterSpec.workerGroupSpecs[*]', count: [.replicas, .numOfHosts], unless: [.spec.rayClusterSpec.enableInTreeAutoscaling=true]}
    - {at: '.spec.rayClusterSpec.workerGroupSpecs[*]', count: [.minReplicas, .numOfHosts], if: [.spec.rayClusterSpec.enableInTreeAutoscaling=true]}
    - {at: .spec, template: [.submitterPodTemplate], laterIf: [.spec]}
- group: sparkoperator.k8s.io
  kind: SparkApplication
  resource: sparkapplications
  parts:
    - &spark
      at: .spec.driver
      flat: true
      requests: [{name: cpu, amount: [.coreRequest, .cores]}, {name: .gpu.name, amount: [.gpu.quantity]}]
    - <<: *spark
      at: .spec.executor
      count: [.instances]
      laterIf: [.spec]
