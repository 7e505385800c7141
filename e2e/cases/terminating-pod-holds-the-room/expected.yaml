story: A deleted pod that never finishes still counts.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [terminating, old]
fixable: false
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
