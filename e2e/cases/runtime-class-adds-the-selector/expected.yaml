story: The template has no selector; its RuntimeClass adds one that no node has.
workload: shop/Deployment/web
reasons: [NodeSelector]
culprits: [RuntimeClass/gvisor]
mentions: [sandbox]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
