story: The scheduler has evicted a pod, which does not stop.
workload: shop/Deployment/web
reasons: [InsufficientResources]
state: Waiting
mentions: [batch, n1]
fixable: false
preemption: [InProgress]
unforeseeable: Nothing shows beforehand that the victim will hang.
schedulerSaid: "0/1 nodes are available: 1 Insufficient cpu."
