story: No node has the label because the pool is empty, and the autoscaler is filling it.
workload: shop/Deployment/web
reasons: [NodeSelector]
state: Waiting
mentions: [batch-pool]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
