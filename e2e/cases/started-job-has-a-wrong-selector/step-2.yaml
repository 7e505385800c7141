apiVersion: batch/v1
kind: Job
metadata: {name: import, namespace: shop}
spec:
  template:
    spec:
      containers:
      - name: app
        image: registry.example/app:v1
        resources:
          requests: {cpu: 100m}
      nodeSelector: {pool: bacth}
      restartPolicy: Never
