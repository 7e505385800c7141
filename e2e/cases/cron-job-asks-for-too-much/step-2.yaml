apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: 0 0 29 2 *
  jobTemplate:
    spec:
      template:
        spec:
          containers:
          - name: app
            image: registry.example/app:v1
            resources:
              requests: {cpu: '200'}
          restartPolicy: Never
