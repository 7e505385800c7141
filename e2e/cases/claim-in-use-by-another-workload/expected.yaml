story: A backup pod holds the ReadWriteOncePod claim.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [Pod/backup, PersistentVolumeClaim/data]
mentions: [backup, ReadWriteOncePod]
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
