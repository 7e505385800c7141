story: The app asks for little, but its init container asks for 20Gi.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [Deployment/web]
mentions: [migrate, 20Gi]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient memory. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
