story: The disk was on n0, which has been replaced.
workload: shop/Deployment/db
reasons: [VolumeTopology]
culprits: [PersistentVolumeClaim/data, PersistentVolume/pv-data]
mentions: [n0]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match PersistentVolume's node affinity. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
