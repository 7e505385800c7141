story: The pod that repelled it is gone, but the scheduler does not try again for five minutes.
workload: shop/Deployment/web
reasons: [ExistingPodAntiAffinity, Unexplained]
state: Waiting
mentions: [retr|again]
fixable: false
schedulerSaid: "0/1 nodes are available: 1 node(s) didn't satisfy existing pods anti-affinity rules. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
