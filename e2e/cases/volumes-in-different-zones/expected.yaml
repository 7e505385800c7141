story: One disk is in za and the other in zb.
workload: shop/Deployment/db
reasons: [VolumeTopology]
culprits: [PersistentVolumeClaim/data, PersistentVolumeClaim/logs, PersistentVolume/pv-data, PersistentVolume/pv-logs]
mentions: [za, zb]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/3 nodes are available: 3 node(s) didn't match PersistentVolume's node affinity. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling."
