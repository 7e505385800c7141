story: The old pod holds the ReadWriteOncePod claim until the new one is ready.
workload: shop/Deployment/web
reasons: [VolumeClaim]
culprits: [Deployment/web]
mentions: [maxUnavailable|Recreate]
fixable: true
preemption: [CannotHelp, NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode already in-use by another pod. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
