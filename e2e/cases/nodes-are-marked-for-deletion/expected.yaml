story: The autoscaler is removing the only nodes.
workload: shop/Deployment/web
reasons: [UntoleratedTaint]
mentions: [ToBeDeletedByClusterAutoscaler]
neverTolerate: [ToBeDeletedByClusterAutoscaler]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
