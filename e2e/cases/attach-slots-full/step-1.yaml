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
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: zonal}
provisioner: disk.csi.example.com
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: CSINode
metadata: {name: n1}
spec:
  drivers:
  - name: disk.csi.example.com
    nodeID: n1
    topologyKeys: [topology.kubernetes.io/zone]
    allocatable: {count: 2}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-a}
spec:
  storageClassName: zonal
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  csi: {driver: disk.csi.example.com, volumeHandle: pv-a}
  claimRef: {namespace: shop, name: a}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: a, namespace: shop}
spec:
  storageClassName: zonal
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pv-a
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-b}
spec:
  storageClassName: zonal
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  csi: {driver: disk.csi.example.com, volumeHandle: pv-b}
  claimRef: {namespace: shop, name: b}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: b, namespace: shop}
spec:
  storageClassName: zonal
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pv-b
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-data}
spec:
  storageClassName: zonal
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  csi: {driver: disk.csi.example.com, volumeHandle: pv-data}
  claimRef: {namespace: shop, name: data}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: shop}
spec:
  storageClassName: zonal
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pv-data
---
apiVersion: v1
kind: Pod
metadata:
  name: archive
  namespace: shop
  labels: {app: archive}
spec:
  containers:
  - name: app
    image: registry.example/app:v1
    resources:
      requests: {cpu: 100m}
  nodeName: n1
  volumes:
  - name: a
    persistentVolumeClaim: {claimName: a}
  - name: b
    persistentVolumeClaim: {claimName: b}
