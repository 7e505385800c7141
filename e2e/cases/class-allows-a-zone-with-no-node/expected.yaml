story: The class provisions only in zc, which has no node.
workload: shop/Deployment/db
reasons: [VolumeClaim, VolumeTopology]
culprits: [StorageClass/zonal, PersistentVolumeClaim/data]
mentions: [zc]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't find available persistent volumes to bind. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
