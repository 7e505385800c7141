story: The only volume still refers to a claim that was deleted.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [PersistentVolume/pv-data, PersistentVolumeClaim/data]
mentions: [Released, pv-data]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/1 nodes are available: 1 node(s) didn't find available persistent volumes to bind. no new claims to deallocate, preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."
