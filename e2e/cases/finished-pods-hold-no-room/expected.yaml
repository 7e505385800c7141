story: A finished pod asks for the whole node, but it is the running one that is in the way.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [1500m|1.5|500m]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
