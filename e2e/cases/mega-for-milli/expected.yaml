story: 'cpu: 250M where 250m was meant.'
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [Deployment/web]
mentions: [250m]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
