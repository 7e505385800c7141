story: A pod's selector cannot be changed, so the pod must be created again.
workload: shop/Pod/debug
reasons: [NodeSelector]
culprits: [Pod/debug]
mentions: [SSD, again|re-create|recreate]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
