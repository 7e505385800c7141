story: A toleration is one of the few things that can be added to a running pod.
workload: shop/Pod/debug
reasons: [UntoleratedTaint]
mentions: [dedicated]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
