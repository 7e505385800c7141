story: nodeName is set, so the scheduler never chooses the node that the claim waits for.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [Deployment/db, PersistentVolumeClaim/data]
mentions: [nodeName]
fixable: false
