story: Cluster Autoscaler would help, but its group is at its largest.
workload: shop/Deployment/web
reasons: [InsufficientResources]
state: Blocked
mentions: [max node group size reached]
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
