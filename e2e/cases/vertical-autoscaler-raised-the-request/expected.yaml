story: The template asks for 500m and the autoscaler made it 5. No webhook runs here, so the pod is written as one would have
  left it, and its controllers adopt it.
workload: shop/Deployment/web
reasons: [InsufficientResources]
mentions: [vertical|VPA, 500m]
fixable: false
preemption: [CannotHelp]
unforeseeable: A webhook's work is in no manifest.
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
