story: Two CPUs look free, but they are kept for a pod that is preempting its way in.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [nominated, urgent]
fixable: false
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
