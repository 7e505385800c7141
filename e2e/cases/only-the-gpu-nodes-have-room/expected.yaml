story: The idle nodes are reserved for accelerators, which this pod does not want.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [cpu]
neverTolerate: [nvidia.com/gpu]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling."
