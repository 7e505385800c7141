story: A higher priority would evict a pod that its disruption budget protects.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [budget|PodDisruptionBudget]
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
