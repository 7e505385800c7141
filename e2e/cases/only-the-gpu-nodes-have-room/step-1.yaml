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
---
apiVersion: v1
kind: Node
metadata:
  name: gpu1
  labels: {kubernetes.io/hostname: gpu1, topology.kubernetes.io/zone: za}
spec:
  taints:
  - {key: nvidia.com/gpu, value: present, effect: NoSchedule}
status:
  capacity: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  allocatable: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: v1
kind: Node
metadata:
  name: gpu2
  labels: {kubernetes.io/hostname: gpu2, topology.kubernetes.io/zone: za}
spec:
  taints:
  - {key: nvidia.com/gpu, value: present, effect: NoSchedule}
status:
  capacity: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  allocatable: {cpu: '32', memory: 128Gi, pods: '110', nvidia.com/gpu: '4'}
  conditions:
  - {type: Ready, status: 'True'}
