story: The priority is high enough, but the class forbids preemption.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [preemptionPolicy|Never]
fixable: false
preemption: [Disabled]
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: not eligible due to preemptionPolicy=Never."
