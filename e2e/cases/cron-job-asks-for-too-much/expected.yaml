story: 'The Job is only a copy: the request to change is on its CronJob.'
workload: shop/CronJob/report
reasons: [InsufficientResources]
culprits: [CronJob/report]
mentions: [200m]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient cpu. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
