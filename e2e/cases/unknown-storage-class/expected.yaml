story: The chart asks for gp2 and the cluster has gp3.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [PersistentVolumeClaim/data]
mentions: [gp2, gp3]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found"
