---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: idlereports.kerf.sh
spec:
  group: kerf.sh
  names:
    kind: IdleReport
    listKind: IdleReportList
    plural: idlereports
    singular: idlereport
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .measuredAt
      name: Measured
      type: date
    - jsonPath: .validSeconds
      name: Valid-Seconds
      type: integer
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          An IdleReport lists the pods of one node that are not using their cards. It has the node's name, and exists only while
          there are such pods. The node's monitor writes it, and the scheduler reads it.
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
          measuredAt:
            format: date-time
            type: string
          metadata:
            type: object
          pods:
            items:
              description: An UnusedPod has been measured to use none of its cards,
                without a break, for so long.
              properties:
                seconds:
                  format: int32
                  minimum: 0
                  type: integer
                uid:
                  description: UID is the pod's.
                  maxLength: 64
                  type: string
              required:
              - seconds
              - uid
              type: object
            maxItems: 1024
            type: array
            x-kubernetes-list-type: atomic
          validSeconds:
            description: ValidSeconds is how long the report counts, unless it is
              renewed.
            format: int32
            maximum: 3600
            minimum: 1
            type: integer
        required:
        - measuredAt
        - pods
        - validSeconds
        type: object
    served: true
    storage: true
    subresources: {}
