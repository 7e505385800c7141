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
  state: Blocking
  rootCause:
    reason: ExistingPodAntiAffinity
    message: "Its anti-affinity term keeps 3 pods of other namespaces off every node."
  conditions:
    - type: Ready
      status: "False"
      reason: ExistingPodAntiAffinity
      message: "Its anti-affinity term keeps 3 pods of other namespaces off every node."
    - type: Reconciling
      status: "False"
      reason: ExistingPodAntiAffinity
    - type: Stalled
      status: "True"
      reason: ExistingPodAntiAffinity
      message: "Its anti-affinity term keeps 3 pods of other namespaces off every node."
