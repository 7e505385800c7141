story: The pods that keep it out of the zone are on two nodes, and preemption clears only one.
workload: shop/Deployment/web
reasons: [PodAntiAffinity]
culprits: [Deployment/web]
mentions: [noisy]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, preemption: 0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules."
