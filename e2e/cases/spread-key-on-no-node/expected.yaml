story: The constraint spreads over zones, and no node has a zone label.
workload: shop/Deployment/web
reasons: [TopologySpread]
mentions: [topology.kubernetes.io/zone]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't match pod topology spread constraints (missing required label). no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
