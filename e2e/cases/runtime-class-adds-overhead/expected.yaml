story: The containers would fit, but not with the sandbox's overhead.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [RuntimeClass/kata, Deployment/web]
mentions: [kata, overhead]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
