story: The network plugin is not installed. The taint is only the symptom.
workload: shop/Deployment/web
reasons: [UntoleratedTaint]
mentions: [cni plugin not initialized]
neverTolerate: [node.kubernetes.io/not-ready]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
