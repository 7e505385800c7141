story: No node has joined.
workload: shop/Deployment/web
reasons: [NoNodes]
mentions: [node]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "no nodes available to schedule pods"
