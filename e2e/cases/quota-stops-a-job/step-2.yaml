apiVersion: batch/v1
kind: Job
metadata: {name: import, namespace: shop}
spec:
  parallelism: 4
  completions: 4
  template:
    spec:
      containers:
      - name: app
        image: registry.example/app:v1
        resources:
          requests: {cpu: 500m}
      restartPolicy: Never
