story: The request that counts is on the pod, not on its container.
workload: shop/Deployment/web
reasons: [InsufficientResources]
culprits: [Deployment/web]
mentions: [pod-level|spec.resources]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
