story: A started Job's template cannot be changed, so the Job must be created again.
workload: shop/Job/import
reasons: [NodeSelector]
culprits: [Job/import]
mentions: [bacth, batch, again|re-create|recreate]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
