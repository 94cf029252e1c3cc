---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: nodetypes.kerf.sh
spec:
  group: kerf.sh
  names:
    categories:
    - kerf
    kind: NodeType
    listKind: NodeTypeList
    plural: nodetypes
    singular: nodetype
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cards[0].count
      name: Cards
      type: integer
    - jsonPath: .spec.cards[0].model
      name: Model
      type: string
    - jsonPath: .spec.price
      name: Price
      type: string
    - jsonPath: .spec.maxNodes
      name: Max-Nodes
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A NodeType is a kind of node with cards that an autoscaler can
          add. `kerf node-type` writes one.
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
            description: NodeTypeSpec describes a node before it exists.
            properties:
              allocatable:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: Allocatable is what is left for pods once DaemonSets
                  have theirs. If left out, pods is 110 and ephemeral-storage is not
                  counted.
                maxProperties: 32
                type: object
                x-kubernetes-validations:
                - message: give both cpu and memory
                  rule: '''cpu'' in self && ''memory'' in self'
              cards:
                items:
                  description: NodeTypeCards are some like cards, with the figures
                    that the device plugin will publish for each.
                  properties:
                    cores:
                      default: 100
                      format: int64
                      minimum: 1
                      type: integer
                    count:
                      format: int32
                      maximum: 64
                      minimum: 1
                      type: integer
                    memoryMiB:
                      format: int64
                      minimum: 1
                      type: integer
                    migInstances:
                      description: MIGInstances is for cards in MIG mode that someone
                        else cuts.
                      items:
                        description: A MIGInstance is as in a node's inventory.
                        properties:
                          profile:
                            type: string
                          size:
                            type: integer
                          start:
                            type: integer
                        required:
                        - profile
                        - size
                        - start
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    migProfiles:
                      description: MIGProfiles puts the cards in MIG mode, where their
                        profiles decide Cores and Slots.
                      items:
                        description: A MIGProfile is as in a node's inventory.
                        properties:
                          cores:
                            format: int64
                            type: integer
                          memoryMiB:
                            format: int64
                            type: integer
                          name:
                            type: string
                          size:
                            type: integer
                          starts:
                            items:
                              type: integer
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - cores
                        - memoryMiB
                        - name
                        - size
                        - starts
                        type: object
                      type: array
                      x-kubernetes-list-type: atomic
                    model:
                      minLength: 1
                      type: string
                    physicalMemoryMiB:
                      description: PhysicalMemoryMiB is set only under overcommit.
                      format: int64
                      minimum: 1
                      type: integer
                    slots:
                      default: 10
                      format: int64
                      minimum: 1
                      type: integer
                  required:
                  - count
                  - memoryMiB
                  - model
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              labels:
                additionalProperties:
                  type: string
                description: Labels are others that every such node has. What a pod
                  asks of a label that is not stated is left to the autoscaler.
                maxProperties: 64
                type: object
              maxNodes:
                description: MaxNodes is the most that the autoscaler allows of this
                  type. If left out, Kerf learns of that only by asking in vain.
                format: int32
                minimum: 0
                type: integer
              nodeSelector:
                additionalProperties:
                  type: string
                description: NodeSelector tells nodes of this type from all others,
                  by labels that the autoscaler knows beforehand.
                maxProperties: 16
                minProperties: 1
                type: object
              price:
                anyOf:
                - type: integer
                - type: string
                description: Price is in any unit that all types have in common. If
                  left out, it is the GiB of the cards' memory.
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              taints:
                description: Taints are those that stay on such a node.
                items:
                  description: |-
                    The node this Taint is attached to has the "effect" on
                    any pod that does not tolerate the Taint.
                  properties:
                    effect:
                      description: |-
                        Required. The effect of the taint on pods
                        that do not tolerate the taint.
                        Valid effects are NoSchedule, PreferNoSchedule and NoExecute.
                      type: string
                    key:
                      description: Required. The taint key to be applied to a node.
                      type: string
                    timeAdded:
                      description: TimeAdded represents the time at which the taint
                        was added.
                      format: date-time
                      type: string
                    value:
                      description: The taint value corresponding to the taint key.
                      type: string
                  required:
                  - effect
                  - key
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
            required:
            - allocatable
            - cards
            - nodeSelector
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is used as a label's value, so it may have at most 63
            characters
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources: {}
