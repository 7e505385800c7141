story: Karpenter's refusal has the same event reason as the scheduler's.
workload: shop/Deployment/web
reasons: [InsufficientResources]
state: Blocked
mentions: [Karpenter, no instance type]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling."
