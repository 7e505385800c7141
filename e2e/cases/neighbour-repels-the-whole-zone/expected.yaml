story: One database pod keeps every backend out of the cluster's only zone.
workload: shop/Deployment/web
reasons: [ExistingPodAntiAffinity]
culprits: [StatefulSet/db]
mentions: [tier]
fixable: true
preemption: [NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't satisfy existing pods anti-affinity rules. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
