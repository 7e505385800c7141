story: The pod names the claim "data"; it is called "db-data".
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [PersistentVolumeClaim/data, Deployment/db]
mentions: [data]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/1 nodes are available: persistentvolumeclaim \"data\" not found. not found"
