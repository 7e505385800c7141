story: The ingress controller holds port 80 on every node.
workload: shop/Deployment/web
reasons: [HostPort]
culprits: [DaemonSet/ingress, Deployment/web]
mentions: ['80', ingress]
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't have free ports for the requested pod ports. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
