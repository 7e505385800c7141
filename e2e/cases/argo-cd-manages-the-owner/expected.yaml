story: A live patch would be undone at the next sync.
workload: shop/Deployment/web
reasons: [UntoleratedTaint]
mentions: [dedicated, Argo CD, Git]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) had untolerated taint(s). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
