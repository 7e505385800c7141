story: 'A misspelt label: the term matches no pod, not even its own.'
workload: shop/Deployment/web
reasons: [PodAffinity]
culprits: [Deployment/web]
mentions: [reddis]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match pod affinity rules. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
