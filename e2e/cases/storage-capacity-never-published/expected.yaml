story: The driver says that it reports capacity, and never has.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [CSIDriver/disk.csi.example.com, StorageClass/zonal, PersistentVolumeClaim/data]
mentions: [publish|report, disk.csi.example.com]
fixable: false
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 2 node(s) did not have enough free storage. no new claims to deallocate, preemption: 0/2 nodes are available: 2 Preemption is not helpful for scheduling."
