apiVersion: unpend.dev/v1alpha1
kind: SchedulingDiagnosis
metadata:
  name: statefulset-index
  namespace: shop
  generation: 1
spec:
  workload: {apiVersion: apps/v1, kind: StatefulSet, name: index}
status:
  observedGeneration: -1
