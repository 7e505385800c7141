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
      status: "True"
      reason: NothingStuck
      message: "No selected pod is stuck."
    - type: Reconciling
      status: "False"
      reason: NothingStuck
    - type: Stalled
      status: "False"
      reason: NothingStuck
