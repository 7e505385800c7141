apiVersion: unpend.dev/v1alpha1
kind: SchedulingCheck
metadata:
  name: index
  namespace: shop
  generation: 1
spec:
  gracePeriod: 2m
  selector:
    matchLabels: {app: index}
status:
  observedGeneration: 1
  conditions:
    - type: Ready
      status: "False"
      reason: InsufficientResources
      message: "StatefulSet index has 1 Pending pod: InsufficientResources."
    - type: Reconciling
      status: "True"
      reason: InsufficientResources
      message: "StatefulSet index has 1 Pending pod: InsufficientResources."
    - type: Stalled
      status: "False"
      reason: InsufficientResources
