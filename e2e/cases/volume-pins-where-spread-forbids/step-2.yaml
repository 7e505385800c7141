apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  replicas: 2
  selector:
    matchLabels: {app: db}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      storageClassName: zonal
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 10Gi}
  template:
    metadata:
      labels: {app: db}
    spec:
      containers:
      - name: app
        image: registry.example/app:v1
        resources:
          requests: {cpu: 100m}
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels: {app: db}
