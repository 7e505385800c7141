story: Karpenter has chosen a node for the pod.
workload: shop/Deployment/web
reasons: [InsufficientResources]
state: Waiting
mentions: [default-7xk2p]
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
