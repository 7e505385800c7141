apiVersion: v1
kind: Pod
metadata:
  name: backup
  namespace: shop
  labels: {app: backup}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 100m}
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data}
