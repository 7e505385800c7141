story: The old pods make the roomy zone look crowded, and the other zone is full.
workload: shop/Deployment/web
reasons: [TopologySpread, InsufficientResources]
culprits: [Deployment/web]
mentions: [maxUnavailable|matchLabelKeys]
fixable: true
preemption: [CannotHelp, NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 1 Insufficient cpu, 1 node(s) didn't match pod topology spread constraints. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
