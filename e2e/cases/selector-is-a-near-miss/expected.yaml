story: The pool is called high-mem, not highmem.
workload: shop/Deployment/web
reasons: [NodeSelector]
culprits: [Deployment/web]
mentions: [highmem, high-mem]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
