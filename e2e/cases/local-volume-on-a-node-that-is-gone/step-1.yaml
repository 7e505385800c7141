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
kind: Node
metadata:
  name: n2
  labels: {kubernetes.io/hostname: n2, topology.kubernetes.io/zone: zb}
status:
  capacity: {cpu: '4', memory: 16Gi, pods: '110'}
  allocatable: {cpu: '4', memory: 16Gi, pods: '110'}
  conditions:
  - {type: Ready, status: 'True'}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-data}
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  local: {path: /mnt/disks/1}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: kubernetes.io/hostname
          operator: In
          values: [n0]
  claimRef: {namespace: shop, name: data}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pv-data
