---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: queuereports.kerf.sh
spec:
  group: kerf.sh
  names:
    kind: QueueReport
    listKind: QueueReportList
    plural: queuereports
    singular: queuereport
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.defaultQueue
      name: Default
      type: string
    - jsonPath: .status.lastChangeTime
      name: Changed
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          A QueueReport shows a namespace its queues and its pods' places in line, and names no other namespace or its pods.
          The scheduler writes it, for those who may not read Queues.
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
          status:
            description: QueueReportStatus is what the scheduler last saw.
            properties:
              defaultQueue:
                description: DefaultQueue is that of the namespace's pods that name
                  none.
                type: string
              lastChangeTime:
                format: date-time
                type: string
              omitted:
                description: Omitted counts the queues that there was no room for.
                format: int32
                type: integer
              queues:
                description: Queues are the default, those that the namespace has
                  pods in or that list it, and those above them.
                items:
                  description: A ReportedQueue is one queue as a namespace may see
                    it.
                  properties:
                    closed:
                      type: boolean
                    line:
                      description: Line is absent unless pods of the namespace wait
                        in this very queue.
                      properties:
                        length:
                          description: Length counts the pods of every namespace.
                          format: int32
                          type: integer
                        newest:
                          description: Newest is when the youngest of this namespace's
                            was created. Younger ones are not counted yet.
                          format: date-time
                          type: string
                        places:
                          description: Places are those of the namespace's first pods.
                            One member stands for a gang.
                          items:
                            description: A Place is where a pod stands in line.
                            properties:
                              ahead:
                                description: Ahead counts the pods that have their
                                  turns before it.
                                format: int32
                                type: integer
                              pod:
                                type: string
                            required:
                            - ahead
                            - pod
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                        samples:
                          description: Samples are evenly spaced among the rest, if
                            there are more.
                          items:
                            description: A Place is where a pod stands in line.
                            properties:
                              ahead:
                                description: Ahead counts the pods that have their
                                  turns before it.
                                format: int32
                                type: integer
                              pod:
                                type: string
                            required:
                            - ahead
                            - pod
                            type: object
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - length
                      type: object
                    missing:
                      description: Missing says that there is no such Queue, and Closed
                        that the namespace may not use it. Nothing more is told of
                        a closed one.
                      type: boolean
                    name:
                      type: string
                    spec:
                      description: Spec is the Queue's, less its namespaces. An implicit
                        queue has none.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    status:
                      description: Status is as on a Queue.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              reserved:
                description: Reserved is the room on cards that is held for the namespace's
                  pods, up to 1,024 entries.
                items:
                  description: A ReservedRoom is what is held of one card for one
                    pod. Pods that have yet to leave may still be in it.
                  properties:
                    cores:
                      format: int64
                      type: integer
                    group:
                      type: string
                    memoryMiB:
                      format: int64
                      type: integer
                    node:
                      type: string
                    pod:
                      description: Pod is empty for a member that the Group has yet
                        to make.
                      type: string
                    queue:
                      type: string
                    replacement:
                      description: Replacement says that the pod is being moved, and
                        the room is for the one that replaces it.
                      type: boolean
                    slices:
                      description: Slices has a bit for each memory slice that is
                        held of a card in MIG mode.
                      format: int32
                      type: integer
                    uuid:
                      type: string
                  required:
                  - cores
                  - memoryMiB
                  - node
                  - queue
                  - uuid
                  type: object
                type: array
                x-kubernetes-list-type: atomic
            required:
            - defaultQueue
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
