story: Four replicas, one to a node, on three nodes. Preemption could only evict its own replicas.
workload: shop/Deployment/web
reasons: [PodAntiAffinity, ExistingPodAntiAffinity]
culprits: [Deployment/web]
mentions: [kubernetes.io/hostname|per node|a node|each node]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/3 nodes are available: 3 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod."
