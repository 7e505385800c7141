story: Six CPUs for one pod, on nodes of four.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [Deployment/web]
mentions: ['6', cpu]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/3 nodes are available: 3 Insufficient cpu. no new claims to deallocate, preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling."
