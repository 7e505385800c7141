story: Twelve replicas of 4Gi on two nodes of 16Gi. Only more nodes will do.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [memory, add]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient memory. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
