apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: shop, component: api}
  template:
    metadata:
      labels: {app: shop, component: api}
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
              matchLabels: {app: shop}
            topologyKey: kubernetes.io/hostname
