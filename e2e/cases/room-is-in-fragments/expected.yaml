story: Six CPUs are free, two on each node, and the pod wants three. Moving one small pod makes the hole.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [cpu]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod."
