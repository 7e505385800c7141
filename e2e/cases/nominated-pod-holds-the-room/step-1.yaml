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
metadata: {name: high}
value: 1000
---
apiVersion: v1
kind: Pod
metadata:
  name: batch
  namespace: shop
  labels: {app: batch}
  annotations: {lab.unpend.dev/kubelet: ignore}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: '2'}
  nodeName: n1
status: {phase: Running, startTime: '2026-01-01T00:00:00Z'}
