story: The term means "not beside another api", but its selector also matches the workers.
workload: shop/Deployment/api
reasons: [PodAntiAffinity]
culprits: [Deployment/api]
mentions: [worker]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod."
