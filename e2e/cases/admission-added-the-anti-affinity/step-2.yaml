apiVersion: v1
kind: Pod
metadata:
  name: web-5d8f7c6b4-x2k9q
  namespace: shop
  labels: {app: web, pod-template-hash: 5d8f7c6b4}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 100m}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - labelSelector:
          matchLabels: {team: shop}
        topologyKey: kubernetes.io/hostname
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-5d8f7c6b4
  namespace: shop
  labels: {app: web, pod-template-hash: 5d8f7c6b4}
spec:
  replicas: 1
  selector:
    matchLabels: {app: web, pod-template-hash: 5d8f7c6b4}
  template:
    metadata:
      labels: {app: web, pod-template-hash: 5d8f7c6b4}
    spec:
      containers:
      - name: app
        image: registry.example/app:v1
        resources:
          requests: {cpu: 100m}
