apiVersion: v1
kind: Namespace
metadata: {name: shop}
---
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {kubernetes.io/hostname: n1, topology.kubernetes.io/zone: za}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: polite}
value: 1000
preemptionPolicy: Never
---
apiVersion: v1
kind: Pod
metadata:
  name: filler-n1
  namespace: shop
  labels: {app: filler-n1}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 3500m}
  nodeName: n1
