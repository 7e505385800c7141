# Objects that set the fields which the wire types number.
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: polite}, value: 7, preemptionPolicy: Never}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: boxed}, handler: boxed, overhead: {podFixed: {cpu: 10m}}}
---
apiVersion: v1
kind: Pod
metadata:
  name: waiting
  generateName: waiting-
  labels: {app: web, track: stable}
  annotations: {unpend.dev/ignore: "true"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web, uid: some-uid, controller: true}]
spec:
  activeDeadlineSeconds: 60
  hostUsers: false
  nodeSelector: {disk: ssd}
  schedulerName: other
  priorityClassName: polite
  runtimeClassName: boxed
  resources: {requests: {cpu: "2"}, limits: {cpu: "3"}}
  resourceClaims: [{name: a, resourceClaimName: shared}, {name: b, resourceClaimTemplateName: own}]
  tolerations: [{key: spot, operator: Equal, value: "yes", effect: NoExecute, tolerationSeconds: 9}]
  topologySpreadConstraints:
    - maxSkew: 2
      minDomains: 3
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      nodeAffinityPolicy: Ignore
      nodeTaintsPolicy: Honor
      labelSelector: {matchLabels: {app: web}}
      matchLabelKeys: [track]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, b]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [n9]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 4, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: zone
          labelSelector: {matchLabels: {role: db}}
          namespaces: [data]
          namespaceSelector: {matchLabels: {team: data}}
          matchLabelKeys: [app]
          mismatchLabelKeys: [track]
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 5, podAffinityTerm: {topologyKey: rack, labelSelector: {}}}
  initContainers: [{name: sidecar, image: proxy, restartPolicy: Always, resources: {requests: {cpu: 100m}}}]
  containers:
    - name: app
      image: web
      ports: [{containerPort: 53, hostPort: 5353, protocol: UDP, hostIP: 192.0.2.1}]
      resources: {requests: {cpu: "1"}, limits: {memory: 1Gi}}
  volumes:
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - name: scratch
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}}
status:
  nominatedNodeName: n1
  conditions:
    - {type: PodScheduled, status: "False", reason: Unschedulable, message: none, lastTransitionTime: "2026-01-02T00:00:00Z"}
  resourceClaimStatuses: [{name: b, resourceClaimName: waiting-b}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated}
spec: {schedulingGates: [{name: example.com/queue}], containers: [{name: app, image: web}]}
---
apiVersion: v1
kind: Pod
metadata: {name: starting}
spec: {nodeName: n1, hostNetwork: true, initContainers: [{name: first, image: web}], containers: [{name: app, image: web}]}
status:
  startTime: "2026-01-01T00:00:00Z"
  initContainerStatuses:
    - {name: first, image: web, imageID: "", ready: false, restartCount: 0, state: {waiting: {reason: ErrImagePull, message: gone}}}
  containerStatuses:
    - {name: app, image: web, imageID: "", ready: false, restartCount: 0, allocatedResources: {cpu: "1"}, resources: {requests: {cpu: "2"}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data, namespace: default}
spec:
  accessModes: [ReadWriteOncePod]
  resources: {requests: {storage: 3Gi}}
  selector: {matchLabels: {tier: gold}}
  storageClassName: ""
  volumeAttributesClassName: quick
  volumeMode: Block
  volumeName: data
status: {phase: Lost}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: data, labels: {tier: gold}}
spec:
  accessModes: [ReadWriteOncePod]
  capacity: {storage: 4Gi}
  claimRef: {kind: PersistentVolumeClaim, namespace: default, name: data, uid: another-uid}
  csi: {driver: disk.example.com, volumeHandle: handle}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}
  storageClassName: zonal
  volumeAttributesClassName: quick
  volumeMode: Block
status: {phase: Released}
---
apiVersion: storage.k8s.io/v1
kind: VolumeAttachment
metadata: {name: data}
spec: {attacher: disk.example.com, nodeName: n1, source: {persistentVolumeName: data}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web, annotations: {deployment.kubernetes.io/revision: "3"}}
spec:
  replicas: 0
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: web}]}}
status:
  replicas: 0
  conditions:
    - {type: ReplicaFailure, status: "True", reason: FailedCreate, message: refused, lastTransitionTime: "2026-01-03T00:00:00Z"}
