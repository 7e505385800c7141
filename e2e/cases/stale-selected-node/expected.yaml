story: The claim was promised to a node that no longer exists.
workload: shop/Deployment/db
reasons: [VolumeClaim, VolumeTopology]
culprits: [PersistentVolumeClaim/data]
mentions: [selected-node, n0]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't find available persistent volumes to bind. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
