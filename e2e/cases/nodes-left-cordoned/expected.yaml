story: Both nodes were cordoned for maintenance.
workload: shop/Deployment/web
reasons: [NodeCordoned]
culprits: [Node/n1, Node/n2]
mentions: [drain]
neverTolerate: [node.kubernetes.io/unschedulable]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) were unschedulable. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
