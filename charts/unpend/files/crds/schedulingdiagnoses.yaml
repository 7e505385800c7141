# Generated from crates/api by `just generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: schedulingdiagnoses.unpend.dev
spec:
  group: unpend.dev
  names:
    kind: SchedulingDiagnosis
    plural: schedulingdiagnoses
    shortNames:
    - sdiag
    singular: schedulingdiagnosis
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.pendingPods
      name: Pending
      type: integer
    - jsonPath: .status.rootCause.reason
      name: Reason
      type: string
    - jsonPath: .status.preemption.verdict
      name: Preemption
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.rootCause.message
      name: Cause
      type: string
    - jsonPath: .status.headroom
      name: Room
      priority: 1
      type: string
    - jsonPath: .status.remedies[0].summary
      name: Fix
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: >-
          Why a workload's pods are Pending, and what will fix it. unpend keeps one for
          each stuck workload, and deletes it when nothing is stuck.
        properties:
          spec:
            description: The workload that this diagnosis is about.
            properties:
              workload:
                description: The top controller of the stuck pods that unpend can see. A bare pod is its own.
                properties:
                  apiVersion:
                    description: The workload's API group and version, such as apps/v1.
                    maxLength: 506
                    type: string
                  kind:
                    description: The workload's kind, such as Deployment.
                    maxLength: 253
                    type: string
                  name:
                    description: The workload's name.
                    maxLength: 253
                    type: string
                required:
                - apiVersion
                - kind
                - name
                type: object
            required:
            - workload
            type: object
          status:
            default:
              observedGeneration: -1
            description: Why the workload is stuck, and what will fix it.
            properties:
              assumptions:
                description: >-
                  Standing assumptions, such as the default scheduler profile. They do not weaken
                  a verified remedy.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 10
                type: array
              blockers:
                description: >-
                  Every blocker on every node. The scheduler's own message has only each node's
                  first.
                items:
                  description: One thing that rules nodes out.
                  properties:
                    examples:
                      description: A few of those nodes.
                      items:
                        maxLength: 253
                        type: string
                      maxItems: 5
                      type: array
                    message:
                      description: The blocker in words.
                      maxLength: 1024
                      type: string
                    nodes:
                      description: How many nodes it rules out.
                      minimum: 0.0
                      type: integer
                    onlyBlockerOn:
                      description: How many of those nodes nothing else rules out.
                      minimum: 0.0
                      type: integer
                    reason:
                      description: The kind of blocker.
                      enum:
                      - NodeCordoned
                      - UntoleratedTaint
                      - HostPort
                      - InsufficientResources
                      - TooManyPods
                      - VolumeTopology
                      - VolumeLimit
                      - TopologySpread
                      - PodAffinity
                      - DeviceClaim
                      - NoNodes
                      - SchedulingGate
                      - NoScheduler
                      - Unexplained
                      - NodeSelector
                      - VolumeClaim
                      - PodAntiAffinity
                      - ExistingPodAntiAffinity
                      - PodCreationRefused
                      type: string
                  type: object
                maxItems: 16
                type: array
              conditions:
                description: >-
                  Ready, Reconciling and Stalled, as kstatus reads them. The message is the root
                  cause.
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
              headroom:
                description: "The zones in one line: how many more pods each has the resources for, and what blocks it all the same."
                maxLength: 253
                type: string
              observedGeneration:
                description: >-
                  The generation that this status was written for; -1 until the operator has
                  written one.
                format: int64
                type: integer
              omitted:
                description: >-
                  What was left out to keep this object small. A text that was cut ends in an
                  ellipsis.
                items:
                  maxLength: 253
                  type: string
                maxItems: 16
                type: array
              otherCauses:
                description: The other causes, when the workload's pods are not all stuck for the same one.
                items:
                  description: A cause that holds only some of the workload's pods.
                  properties:
                    message:
                      description: The cause in one sentence.
                      maxLength: 1024
                      type: string
                    pods:
                      description: How many pods it holds.
                      minimum: 0.0
                      type: integer
                    reason:
                      description: The kind of cause.
                      enum:
                      - NodeCordoned
                      - UntoleratedTaint
                      - HostPort
                      - InsufficientResources
                      - TooManyPods
                      - VolumeTopology
                      - VolumeLimit
                      - TopologySpread
                      - PodAffinity
                      - DeviceClaim
                      - NoNodes
                      - SchedulingGate
                      - NoScheduler
                      - Unexplained
                      - NodeSelector
                      - VolumeClaim
                      - PodAntiAffinity
                      - ExistingPodAntiAffinity
                      - PodCreationRefused
                      type: string
                  type: object
                maxItems: 5
                type: array
              pendingPods:
                description: How many of the workload's pods have no node.
                minimum: 0.0
                type: integer
              preemption:
                description: Whether evicting pods of lower priority would make room.
                properties:
                  message:
                    description: The verdict in words.
                    maxLength: 1024
                    type: string
                  node:
                    description: The node that the scheduler would clear.
                    maxLength: 253
                    type: string
                  pdbViolations:
                    description: How many of the evictions would break a disruption budget.
                    minimum: 0.0
                    type: integer
                  priorityNeeded:
                    description: The lowest priority at which the scheduler would find victims.
                    format: int32
                    type: integer
                  verdict:
                    description: "Helps: the scheduler would find victims now. NeedsHigherPriority: it would at priorityNeeded. CannotHelp: no eviction makes room. Disabled: the pod may not preempt. InProgress: victims are being evicted."
                    enum:
                    - Helps
                    - NeedsHigherPriority
                    - CannotHelp
                    - Disabled
                    - InProgress
                    type: string
                  victims:
                    description: The pods that it would evict.
                    items:
                      description: A pod that preemption would evict.
                      properties:
                        name:
                          description: The pod's name.
                          maxLength: 253
                          type: string
                        namespace:
                          description: The pod's namespace.
                          maxLength: 253
                          type: string
                      type: object
                    maxItems: 20
                    type: array
                  victimsInOtherNamespaces:
                    description: How many more victims there are in other namespaces, whose names are withheld.
                    minimum: 0.0
                    type: integer
                type: object
              remedies:
                description: "Fixes, best first: least harm, then smallest change."
                items:
                  description: One way to get the workload running.
                  properties:
                    command:
                      description: The complete fix, to paste into a POSIX shell. Absent when kubectl cannot do it.
                      maxLength: 4096
                      type: string
                    patch:
                      description: The same edit as YAML, for manifests that live in Git.
                      maxLength: 4096
                      type: string
                    risk:
                      description: "What the fix may cost: an eviction, redundancy, data. Absent if nothing."
                      maxLength: 1024
                      type: string
                    summary:
                      description: The fix in one sentence.
                      maxLength: 1024
                      type: string
                    verified:
                      description: >-
                        True when the fix was applied to a copy of the cluster, and the whole workload
                        then fitted.
                      type: boolean
                  type: object
                maxItems: 6
                type: array
              rootCause:
                description: The cause that matters, chosen from the nodes that the pods could really use.
                properties:
                  culprits:
                    description: The objects and fields that a person would change, traced to their owners.
                    items:
                      description: An object that a person would change.
                      properties:
                        field:
                          description: The path of the field at fault.
                          maxLength: 253
                          type: string
                        kind:
                          description: The object's kind.
                          maxLength: 253
                          type: string
                        name:
                          description: The object's name.
                          maxLength: 253
                          type: string
                        namespace:
                          description: The object's namespace; absent for a cluster-wide object.
                          maxLength: 253
                          type: string
                      type: object
                    maxItems: 10
                    type: array
                  message:
                    description: The cause in one sentence, with names and numbers.
                    maxLength: 1024
                    type: string
                  pattern:
                    description: A finer code from an open list, such as Fragmentation or RolloutDeadlock.
                    maxLength: 253
                    type: string
                  reason:
                    description: The kind of cause, from a closed list.
                    enum:
                    - NodeCordoned
                    - UntoleratedTaint
                    - HostPort
                    - InsufficientResources
                    - TooManyPods
                    - VolumeTopology
                    - VolumeLimit
                    - TopologySpread
                    - PodAffinity
                    - DeviceClaim
                    - NoNodes
                    - SchedulingGate
                    - NoScheduler
                    - Unexplained
                    - NodeSelector
                    - VolumeClaim
                    - PodAntiAffinity
                    - ExistingPodAntiAffinity
                    - PodCreationRefused
                    type: string
                type: object
              scheduler:
                description: What the scheduler itself said, and whether the simulation agrees.
                properties:
                  agreement:
                    description: Whether the simulation rules out the same number of nodes for the same reasons.
                    enum:
                    - Agrees
                    - Disagrees
                    - NotCompared
                    type: string
                  message:
                    description: The message of the pod's PodScheduled condition.
                    maxLength: 1024
                    type: string
                type: object
              state:
                description: "Blocked: someone has to act. Waiting: a gate holds the pods, or a scale-up, preemption, provisioning or retry is due. Blocking: this workload's own rule keeps pods of other namespaces Pending."
                enum:
                - Blocked
                - Waiting
                - Blocking
                type: string
              unknowns:
                description: What unpend could not see, or does not model, that bears on this answer.
                items:
                  maxLength: 1024
                  type: string
                maxItems: 10
                type: array
              zones:
                description: The room in each zone.
                items:
                  description: The room in one zone.
                  properties:
                    blockedBy:
                      description: Why pods have no node.
                      enum:
                      - NodeCordoned
                      - UntoleratedTaint
                      - HostPort
                      - InsufficientResources
                      - TooManyPods
                      - VolumeTopology
                      - VolumeLimit
                      - TopologySpread
                      - PodAffinity
                      - DeviceClaim
                      - NoNodes
                      - SchedulingGate
                      - NoScheduler
                      - Unexplained
                      - NodeSelector
                      - VolumeClaim
                      - PodAntiAffinity
                      - ExistingPodAntiAffinity
                      - PodCreationRefused
                      type: string
                    eligibleNodes:
                      description: >-
                        How many of them pass this pod's cordon, taint, selector and node-affinity
                        checks.
                      minimum: 0.0
                      type: integer
                    free:
                      additionalProperties:
                        maxLength: 253
                        type: string
                      description: What is unrequested, summed over the eligible nodes.
                      maxProperties: 10
                      type: object
                    largestFree:
                      additionalProperties:
                        maxLength: 253
                        type: string
                      description: The most that is unrequested on one eligible node, resource by resource.
                      maxProperties: 10
                      type: object
                    limitedBy:
                      description: The resource that runs out first.
                      maxLength: 253
                      type: string
                    name:
                      description: The zone's name. Nodes without a zone label form the zone "(none)".
                      maxLength: 253
                      type: string
                    nodes:
                      description: How many nodes the zone has.
                      minimum: 0.0
                      type: integer
                    roomFor:
                      description: How many copies of this pod fit on the eligible nodes, by resources alone.
                      minimum: 0.0
                      type: integer
                  type: object
                maxItems: 16
                type: array
            type: object
        required:
        - spec
        title: SchedulingDiagnosis
        type: object
    served: true
    storage: true
    subresources:
      status: {}
