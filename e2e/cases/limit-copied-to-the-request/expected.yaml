story: Only a limit is written, so the request is the limit.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [Deployment/web]
mentions: [limit]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
