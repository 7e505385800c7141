story: The claim wants a model that no node has.
workload: shop/Deployment/train
reasons: [DeviceClaim]
mentions: [h100|selector]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 cannot allocate all claims. still not schedulable, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
