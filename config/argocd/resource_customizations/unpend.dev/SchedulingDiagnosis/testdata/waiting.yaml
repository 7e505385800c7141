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
  state: Waiting
  rootCause:
    reason: SchedulingGate
    message: "The scheduling gate example.com/quota holds the pod."
  conditions:
    - type: Ready
      status: "False"
      reason: SchedulingGate
      message: "The scheduling gate example.com/quota holds the pod."
    - type: Reconciling
      status: "True"
      reason: SchedulingGate
      message: "The scheduling gate example.com/quota holds the pod."
    - type: Stalled
      status: "False"
      reason: SchedulingGate
