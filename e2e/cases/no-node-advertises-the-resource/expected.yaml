story: The pod asks for a GPU and the device plugin is not installed.
workload: shop/Deployment/train
reasons: [InsufficientResources]
mentions: [nvidia.com/gpu]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient nvidia.com/gpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
