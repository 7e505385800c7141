story: The claim names a class that was never installed.
workload: shop/Deployment/train
reasons: [DeviceClaim]
mentions: [gpu.example.org]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: request gpu: device class gpu.example.org does not exist. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
