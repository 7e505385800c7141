apiVersion: apps/v1
kind: Deployment
metadata: {name: train, namespace: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: train}
  template:
    metadata:
      labels: {app: train}
    spec:
      containers:
      - name: app
        image: registry.example/app:v1
        resources:
          requests: {cpu: 100m}
          limits: {nvidia.com/gpu: '1'}
