story: Each node holds one replica and has no room for a second.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [Deployment/web]
mentions: [maxUnavailable|Recreate]
fixable: true
preemption: [CannotHelp, NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
