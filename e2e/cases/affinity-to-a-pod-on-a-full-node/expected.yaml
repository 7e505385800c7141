story: The pod must sit beside the cache, whose node is full. New nodes will not help, and preemption would evict the cache
  too.
workload: shop/Deployment/web
reasons: [PodAffinity, InsufficientResources]
mentions: [n1, cache]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) didn't match pod affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling."
