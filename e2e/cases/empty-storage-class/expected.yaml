story: 'storageClassName: "" turns provisioning off, although there is a default class.'
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [PersistentVolumeClaim/data]
mentions: [storageClassName]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found"
