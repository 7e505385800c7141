story: Only the agent for n2 is stuck, and only n2 matters.
workload: shop/DaemonSet/agent
reasons: [HostPort]
culprits: [Pod/exporter, DaemonSet/agent]
mentions: [n2, '9100']
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/3 nodes are available: 1 node(s) didn't have free ports for the requested pod ports, 2 node(s) didn't satisfy plugin(s) [NodeAffinity]. no new claims to deallocate, preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling."
