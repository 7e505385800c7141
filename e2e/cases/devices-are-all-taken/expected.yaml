story: Three replicas want a GPU each and there are two.
workload: shop/Deployment/train
reasons: [DeviceClaim]
mentions: [gpu.example.com]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 cannot allocate all claims. still not schedulable, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
