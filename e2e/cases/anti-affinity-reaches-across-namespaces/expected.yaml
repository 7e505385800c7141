story: An empty namespaceSelector makes the term match staging's copy of the app.
workload: shop/Deployment/web
reasons: [PodAntiAffinity]
culprits: [Deployment/web]
mentions: [staging]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
