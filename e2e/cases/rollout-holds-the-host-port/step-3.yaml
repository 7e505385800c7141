apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: registry.example/app:v2
        resources:
          requests: {cpu: 100m}
        ports:
        - {containerPort: 8080, hostPort: 80}
