apiVersion: v1
kind: Pod
metadata:
  name: etl-1
  namespace: shop
  labels: {app: etl}
  ownerReferences:
  - {apiVersion: argoproj.io/v1alpha1, kind: Workflow, name: etl, uid: 00000000-0000-4000-8000-000000000002, controller: true}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 100m, memory: 32Gi}
---
apiVersion: v1
kind: Pod
metadata:
  name: etl-2
  namespace: shop
  labels: {app: etl}
  ownerReferences:
  - {apiVersion: argoproj.io/v1alpha1, kind: Workflow, name: etl, uid: 00000000-0000-4000-8000-000000000002, controller: true}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 100m, memory: 32Gi}
