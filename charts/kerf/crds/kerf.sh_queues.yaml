---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: queues.kerf.sh
spec:
  group: kerf.sh
  names:
    categories:
    - kerf
    kind: Queue
    listKind: QueueList
    plural: queues
    shortNames:
    - kq
    singular: queue
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.parent
      name: Parent
      type: string
    - jsonPath: .spec.weight
      name: Weight
      type: integer
    - jsonPath: .status.granted.kerf\.sh/vgpu-memory
      name: GPU-Memory
      type: string
    - jsonPath: .status.sharePercent
      name: Share%
      type: integer
    - jsonPath: .status.fairSharePercent
      name: Fair%
      type: integer
    - jsonPath: .status.placed
      name: Placed
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    - jsonPath: .status.warning
      name: Warning
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: 'A Queue is a tenant: the unit of fairness and quota. Pods join
          it with the label kerf.sh/queue.'
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            default: {}
            description: QueueSpec says what a queue is owed and what it may take.
            properties:
              cards:
                description: Cards holds guarantees and limits by model, which apply
                  beside the totals.
                items:
                  description: A CardQuota bounds a queue's use of some models together.
                    N cards are N cards' memory and N cards' cores.
                  properties:
                    guarantee:
                      description: Guarantee is how many such cards the queue can
                        always take back.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    limit:
                      description: Limit is the most that it and the queues below
                        it may hold. Zero means zero.
                      format: int32
                      maximum: 1000000
                      minimum: 0
                      type: integer
                    models:
                      description: Models match whole words of a card's model, in
                        any letter case, as kerf.sh/card-models does.
                      items:
                        maxLength: 100
                        type: string
                      maxItems: 16
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - models
                  type: object
                  x-kubernetes-validations:
                  - message: give a guarantee, a limit or both
                    rule: has(self.guarantee) || has(self.limit)
                  - message: the guarantee is above the limit
                    rule: '!has(self.guarantee) || !has(self.limit) || self.guarantee
                      <= self.limit'
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              guarantee:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Guarantee is what the queue can always take back. It
                  takes the first five keys of Limit.
                maxProperties: 5
                type: object
                x-kubernetes-validations:
                - message: the resources are cpu, memory, kerf.sh/vgpu-memory, kerf.sh/vgpu-cores
                    and kerf.sh/vgpu-number
                  rule: self.all(k, k in ['cpu', 'memory', 'kerf.sh/vgpu-memory',
                    'kerf.sh/vgpu-cores', 'kerf.sh/vgpu-number'])
                - message: 'kerf.sh/vgpu-memory is in bytes here and seems to lack
                    a unit: write it like 160Gi'
                  rule: '!(''kerf.sh/vgpu-memory'' in self) || sign(quantity(string(self[''kerf.sh/vgpu-memory''])))
                    == 0 || !quantity(string(self[''kerf.sh/vgpu-memory''])).isLessThan(quantity(''64Mi''))'
              idle:
                description: Idle applies to the pods of this queue, and of those
                  below it that do not set their own.
                properties:
                  action:
                    default: Warn
                    description: Action is Warn to tell the owner, Yield to make the
                      pod also the first victim of any pod that waits, or Evict.
                    enum:
                    - Warn
                    - Yield
                    - Evict
                    type: string
                  afterSeconds:
                    description: AfterSeconds is how long a pod may use none of its
                      cards. Its owner gets an Event from half of that.
                    format: int32
                    minimum: 1
                    type: integer
                required:
                - afterSeconds
                type: object
              limit:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  Limit caps the total of cpu, memory, kerf.sh/vgpu-memory (in bytes), kerf.sh/vgpu-cores, kerf.sh/vgpu-number (shares),
                  pods, and any other resource that pods request, in this queue and those below it. Zero means zero.
                maxProperties: 12
                type: object
                x-kubernetes-validations:
                - message: the resources are cpu, memory, kerf.sh/vgpu-memory, kerf.sh/vgpu-cores
                    and kerf.sh/vgpu-number, pods, and others that pods can request
                  rule: self.all(k, k in ['cpu', 'memory', 'kerf.sh/vgpu-memory',
                    'kerf.sh/vgpu-cores', 'kerf.sh/vgpu-number', 'pods', 'ephemeral-storage']
                    || k.startsWith('hugepages-') || k.contains('/') && !k.startsWith('kerf.'))
                - message: 'kerf.sh/vgpu-memory is in bytes here and seems to lack
                    a unit: write it like 160Gi'
                  rule: '!(''kerf.sh/vgpu-memory'' in self) || sign(quantity(string(self[''kerf.sh/vgpu-memory''])))
                    == 0 || !quantity(string(self[''kerf.sh/vgpu-memory''])).isLessThan(quantity(''64Mi''))'
              minRunSeconds:
                description: MinRunSeconds does so for the pods that have run for
                  less than this. Left out, it is the parent's.
                format: int32
                minimum: 0
                type: integer
              movable:
                description: |-
                  Movable lets Kerf restart the pods of this queue, and of those below it, elsewhere to make room. Unset, it is the parent's,
                  and false at the top. A pod's annotation kerf.sh/movable outranks it.
                type: boolean
              namespaces:
                description: Namespaces may use this queue and those below it. Empty
                  means all.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: set
              neverEvict:
                description: NeverEvict keeps its pods from being evicted for any
                  other, whatever their priority. Left out, it is the parent's.
                type: boolean
              nodeRequirements:
                description: NodeRequirements do the same for several values of a
                  label, or keep the pods off some.
                items:
                  description: A NodeRequirement is as in a pod's node affinity.
                  properties:
                    key:
                      type: string
                    operator:
                      description: |-
                        A node selector operator is the set of operators that can be used in
                        a node selector requirement.
                      enum:
                      - In
                      - NotIn
                      type: string
                    values:
                      items:
                        type: string
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - key
                  - operator
                  - values
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              nodeSelector:
                additionalProperties:
                  type: string
                description: NodeSelector keeps the pods of this queue, and of those
                  below it, on the nodes with these labels.
                maxProperties: 16
                type: object
              parent:
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              priority:
                description: |-
                  Priority puts the queue before those of a lower one, and lets it evict their pods if they are reclaimable,
                  but never below their guarantee. Left out, it is the parent's, or 0.
                format: int32
                type: integer
              reclaimable:
                default: true
                description: Reclaimable lets other queues evict what this one has
                  borrowed.
                type: boolean
              reclaimableFor:
                description: 'ReclaimableFor is what a reclaimable queue gives way
                  to: a FairShare, a higher priority or a guarantee, which is the
                  default, or only a Guarantee.'
                enum:
                - FairShare
                - Guarantee
                type: string
              weight:
                default: 1
                description: Weight is the queue's part of its parent, against its
                  siblings' weights.
                format: int32
                minimum: 1
                type: integer
            type: object
          status:
            description: QueueStatus is what the scheduler last saw, for this queue
              and those below it.
            properties:
              cards:
                description: Cards has one for each of the spec's.
                items:
                  description: 'CardQuotaStatus is a CardQuota, and how many such
                    cards are held: the larger of their memory and their cores.'
                  properties:
                    granted:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    guarantee:
                      format: int32
                      type: integer
                    limit:
                      format: int32
                      type: integer
                    models:
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - granted
                  - models
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              fairSharePercent:
                description: FairSharePercent is what its weight earns it among the
                  queues that have pods.
                format: int32
                type: integer
              granted:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: ResourceList is a set of (resource name, quantity) pairs.
                type: object
              message:
                description: Message says why the queue cannot be used, or which limit
                  holds its pods.
                type: string
              minRunSeconds:
                format: int32
                type: integer
              neverEvict:
                type: boolean
              observedGeneration:
                format: int64
                type: integer
              pastSharePercent:
                description: PastSharePercent is SharePercent as a mean over time,
                  where the scheduler has a --fair-share-half-life.
                format: int32
                type: integer
              placed:
                format: int32
                type: integer
              priority:
                description: Priority, NeverEvict and MinRunSeconds are the queue's
                  own, or those that it inherits.
                format: int32
                type: integer
              quotas:
                description: Quotas has an entry for each resource with a guarantee
                  or a limit.
                items:
                  description: A Quota is what a queue has of one resource, beside
                    what it is guaranteed and limited to.
                  properties:
                    granted:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    guarantee:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    limit:
                      anyOf:
                      - type: integer
                      - type: string
                      pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                      x-kubernetes-int-or-string: true
                    resource:
                      description: ResourceName is the name identifying various resources
                        in a ResourceList.
                      type: string
                  required:
                  - granted
                  - resource
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              sharePercent:
                description: SharePercent is the queue's largest share of any one
                  resource of the cluster.
                format: int32
                type: integer
              waiting:
                format: int32
                type: integer
              warning:
                description: Warning says that its guarantee cannot be kept beside
                  the others, or that it has a quota of a model that no card is.
                type: string
            type: object
        type: object
        x-kubernetes-validations:
        - message: a queue cannot be its own parent
          rule: '!has(self.spec) || !has(self.spec.parent) || self.spec.parent !=
            self.metadata.name'
    served: true
    storage: true
    subresources:
      status: {}
