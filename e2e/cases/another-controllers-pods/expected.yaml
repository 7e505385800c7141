story: Two pods of a kind of workload that unpend does not know make one diagnosis.
workload: shop/Workflow/etl
reasons: [InsufficientResources]
mentions: [memory, 32Gi]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 Insufficient memory. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
