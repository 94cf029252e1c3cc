---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: podgroups.kerf.sh
spec:
  group: kerf.sh
  names:
    categories:
    - kerf
    kind: PodGroup
    listKind: PodGroupList
    plural: podgroups
    shortNames:
    - kpg
    singular: podgroup
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.minMember
      name: Min
      type: integer
    - jsonPath: .status.placed
      name: Placed
      type: integer
    - jsonPath: .status.waiting
      name: Waiting
      type: integer
    - jsonPath: .status.queue
      name: Queue
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: A PodGroup is a set of pods that start together. Pods join it
          with the label kerf.sh/pod-group.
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
            description: PodGroupSpec says how many members must fit at once, and
              how hard to try.
            properties:
              maxPendingSeconds:
                description: MaxPendingSeconds fails the group if it has not started
                  this long after its first member began to wait.
                format: int32
                minimum: 1
                type: integer
              minMember:
                description: MinMember is how many pods must fit before any is bound.
                  It defaults to the sum of the task groups' minimums.
                format: int32
                maximum: 10000
                minimum: 1
                type: integer
              minResources:
                additionalProperties:
                  anyOf:
                  - type: integer
                  - type: string
                  pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  x-kubernetes-int-or-string: true
                description: |-
                  MinResources is all that the job needs, members not yet made included. The group starts only when all of it fits,
                  and room is then kept for the rest. kerf.sh/vgpu-memory is a total in bytes, and kerf.sh/vgpu-number without it is whole cards.
                maxProperties: 12
                type: object
                x-kubernetes-validations:
                - message: write each amount in at most 24 characters
                  rule: self.all(k, size(string(self[k])) <= 24)
                - message: write each amount with no exponent
                  rule: self.all(k, !string(self[k]).matches('[eE]'))
              preemptible:
                description: 'Preemptible, when false, gives every member the effect
                  of the annotation kerf.sh/preemptible: "false".'
                type: boolean
              priorityClassName:
                description: PriorityClassName gives the group's priority. Without
                  it the group has its members' highest.
                type: string
              queue:
                description: Queue is charged for every member, whatever their labels
                  say.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              schedulingPolicy:
                description: SchedulingPolicy says what a group does when it does
                  not fit.
                properties:
                  name:
                    enum:
                    - TryOnce
                    - MaxRetry
                    - TryReserve
                    - TryPreempt
                    type: string
                  parameters:
                    additionalProperties:
                      description: A Parameter is a positive whole number, written
                        as a string.
                      pattern: ^[1-9][0-9]{0,8}$
                      type: string
                    maxProperties: 8
                    type: object
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: TryOnce takes no parameters
                  rule: '!has(self.parameters) || self.name != ''TryOnce'' || size(self.parameters)
                    == 0'
                - message: MaxRetry takes the parameters maxRetries and retrySeconds
                  rule: '!has(self.parameters) || self.name != ''MaxRetry'' || self.parameters.all(k,
                    k in [''maxRetries'', ''retrySeconds''])'
                - message: TryReserve and TryPreempt take the parameter timeoutSeconds
                  rule: '!has(self.parameters) || !(self.name in [''TryReserve'',
                    ''TryPreempt'']) || self.parameters.all(k, k == ''timeoutSeconds'')'
              taskGroups:
                description: TaskGroups are the roles within the group. Pods take
                  one with the label kerf.sh/task-group.
                items:
                  description: A TaskGroup is one role within a group.
                  properties:
                    groupName:
                      maxLength: 63
                      minLength: 1
                      type: string
                    minMember:
                      format: int32
                      maximum: 10000
                      minimum: 0
                      type: integer
                    placement:
                      description: Placement says where a role's pods go.
                      properties:
                        near:
                          description: Near prefers the nodes of the named role, and
                            then nodes close to them.
                          maxLength: 63
                          type: string
                        spread:
                          description: Spread requires each of the role's pods to
                            be on a different node.
                          type: boolean
                      type: object
                    topology:
                      description: Topology is for this role's pods, within any domain
                        of the group's.
                      properties:
                        preferred:
                          description: Preferred uses as few domains as there is room
                            in.
                          maxLength: 317
                          type: string
                        required:
                          description: Required keeps all members in one domain.
                          maxLength: 317
                          type: string
                      type: object
                  required:
                  - groupName
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - groupName
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: placement.near must name a task group of this PodGroup
                  rule: self.all(t, !has(t.placement) || !has(t.placement.near) ||
                    self.exists(o, o.groupName == t.placement.near))
              topology:
                description: Topology keeps a group together. Each field is the key
                  of a node label, and the nodes with one value of it are a domain.
                properties:
                  preferred:
                    description: Preferred uses as few domains as there is room in.
                    maxLength: 317
                    type: string
                  required:
                    description: Required keeps all members in one domain.
                    maxLength: 317
                    type: string
                type: object
            type: object
            x-kubernetes-validations:
            - message: the task groups' minimums add up to more than minMember
              rule: '!has(self.minMember) || !has(self.taskGroups) || self.taskGroups.map(t,
                has(t.minMember) ? t.minMember : 0).sum() <= self.minMember'
            - message: give minMember or taskGroups
              rule: has(self.minMember) || has(self.taskGroups)
          status:
            description: PodGroupStatus is what the scheduler last saw.
            properties:
              attempts:
                description: Attempts counts the failed attempts under TryOnce and
                  MaxRetry.
                format: int32
                type: integer
              message:
                type: string
              observedGeneration:
                format: int64
                type: integer
              phase:
                description: A Phase is the state of a group.
                type: string
              placed:
                format: int32
                type: integer
              queue:
                type: string
              reason:
                description: Reason and Message explain a wait or a failure, as on
                  the members' PodScheduled conditions.
                type: string
              succeeded:
                format: int32
                type: integer
              waiting:
                format: int32
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
