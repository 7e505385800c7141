apiVersion: unpend.dev/v1alpha1
kind: SchedulingDiagnosis
metadata:
  name: statefulset-index
  namespace: shop
  generation: 1
spec:
  workload: {apiVersion: apps/v1, kind: StatefulSet, name: index}
status:
  observedGeneration: 1
  state: Blocked
  rootCause:
    reason: InsufficientResources
    message: "Claim data-index-0 pins the pod to zone za, whose only node n1 is 500m CPU short."
  conditions:
    - type: Ready
      status: "False"
      reason: InsufficientResources
      message: "Claim data-index-0 pins the pod to zone za, whose only node n1 is 500m CPU short."
    - type: Reconciling
      status: "False"
      reason: InsufficientResources
    - type: Stalled
      status: "True"
      reason: InsufficientResources
      message: "Claim data-index-0 pins the pod to zone za, whose only node n1 is 500m CPU short."
