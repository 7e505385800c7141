apiVersion: v1
kind: Namespace
metadata:
  name: unpend
  labels:
    pod-security.kubernetes.io/enforce: restricted
