apiVersion: v1
kind: Pod
metadata:
  name: debug
  namespace: shop
  labels: {app: debug}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 100m}
  nodeSelector: {disk: SSD}
