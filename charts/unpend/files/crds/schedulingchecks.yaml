# Generated from crates/api by `just generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulingchecks.unpend.dev
spec:
  group: unpend.dev
  names:
    kind: SchedulingCheck
    plural: schedulingchecks
    shortNames:
    - scheck
    singular: schedulingcheck
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Stalled")].status
      name: Stalled
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Fails while the pods that it selects cannot be scheduled. Commit one beside an
          application, and Argo CD, Flux or helm --wait reports the cause.
        properties:
          spec:
            default: {}
            description: Which pods to watch, and how long they may be stuck.
            properties:
              gracePeriod:
                default: 2m
                description: How long a pod may be stuck before the check fails, such as 30s, 2m or 1h30m.
                maxLength: 32
                pattern: ^(0|([0-9]+(\.[0-9]+)?(ms|s|m|h))+)$
                type: string
              selector:
                description: The labels of the pods to watch. Absent means every pod in the namespace.
                properties:
                  matchExpressions:
                    description: >-
                      matchExpressions is a list of label selector requirements. The requirements are
                      ANDed.
                    items:
                      description: >-
                        A label selector requirement is a selector that contains values, a key, and an
                        operator that relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies to.
                          type: string
                        operator:
                          description: >-
                            operator represents a key's relationship to a set of values. Valid operators
                            are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: >-
                            values is an array of string values. If the operator is In or NotIn, the values
                            array must be non-empty. If the operator is Exists or DoesNotExist, the values
                            array must be empty. This array is replaced during a strategic merge patch.
                          items:
                            type: string
                          type: array
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: >-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the
                      matchLabels map is equivalent to an element of matchExpressions, whose key field is
                      "key", the operator is "In", and the values array contains only "value". The
                      requirements are ANDed.
                    type: object
                type: object
            type: object
          status:
            default:
              observedGeneration: -1
            description: Whether the selected pods have nodes.
            properties:
              conditions:
                description: >-
                  Ready when nothing selected is stuck. Reconciling while the check is new,
                  inside the grace period, or while the pods are Waiting. Then Stalled, with the cause.
                items:
                  description: One aspect of the object's state.
                  properties:
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    message:
                      description: Why, in a sentence.
                      maxLength: 1024
                      type: string
                    reason:
                      description: Why, in one word.
                      maxLength: 253
                      type: string
                    status:
                      description: True or False.
                      maxLength: 253
                      type: string
                    type:
                      description: Ready, Reconciling or Stalled.
                      maxLength: 253
                      type: string
                  type: object
                maxItems: 3
                type: array
              observedGeneration:
                description: >-
                  The generation that this status was written for; -1 until the operator has
                  written one.
                format: int64
                type: integer
            type: object
        title: SchedulingCheck
        type: object
    served: true
    storage: true
    subresources:
      status: {}
