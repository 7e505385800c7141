story: minDomains asks for three zones and there are two.
workload: shop/Deployment/web
reasons: [TopologySpread]
culprits: [Deployment/web]
mentions: [minDomains]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match pod topology spread constraints. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
