story: 'The template sets no affinity: a webhook added the term. No webhook runs here, so the pod is written as one would
  have left it, and its controllers adopt it.'
workload: shop/Deployment/web
reasons: [PodAntiAffinity]
mentions: [admission|webhook]
fixable: false
preemption: [NeedsHigherPriority]
unforeseeable: A webhook's work is in no manifest.
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match pod anti-affinity rules. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
