story: Zone zc's only node is full, so its count stays at 0 and the others may hold one each.
workload: shop/Deployment/web
reasons: [TopologySpread, InsufficientResources]
mentions: [zc]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't match pod topology spread constraints. no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod."
