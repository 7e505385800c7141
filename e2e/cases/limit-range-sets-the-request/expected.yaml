story: The template asks for nothing; the namespace's default asks for 24Gi.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [LimitRange/defaults]
mentions: [24Gi]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient memory. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
