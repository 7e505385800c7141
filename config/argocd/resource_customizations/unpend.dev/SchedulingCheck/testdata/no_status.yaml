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
