story: No hostPort is written, but hostNetwork makes one of each containerPort.
workload: shop/Deployment/web
reasons: [HostPort]
culprits: [Deployment/web]
mentions: [maxUnavailable|Recreate]
fixable: true
preemption: [CannotHelp, NeedsHigherPriority]
schedulerSaid: "0/2 nodes are available: 2 node(s) didn't have free ports for the requested pod ports. no new claims to deallocate, preemption: 0/2 nodes are available: 2 No preemption victims found for incoming pod."
