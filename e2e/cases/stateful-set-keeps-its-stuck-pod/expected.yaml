story: The template was corrected, but a StatefulSet does not replace a pod that never became ready.
workload: shop/StatefulSet/db
reasons: [NodeSelector]
mentions: [db-0, delete]
fixable: true
preemption: [CannotHelp]
unforeseeable: The pod was stuck before the last step, which does not cause it.
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
