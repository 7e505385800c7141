story: The claim wants 100Gi and the best zone has 40Gi.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [PersistentVolumeClaim/data]
mentions: [100Gi, 40Gi]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) did not have enough free storage. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
