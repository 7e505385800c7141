apiVersion: apps/v1
kind: Deployment
metadata: {name: urgent, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: urgent}
  template:
    metadata:
      labels: {app: urgent}
    spec:
      containers:
      - name: app
        image: registry.example/app:v1
        resources:
          requests: {cpu: 3500m}
      priorityClassName: high
