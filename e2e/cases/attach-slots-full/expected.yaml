story: The node may attach two disks, and has two.
workload: shop/Deployment/db
reasons: [VolumeLimit]
mentions: [disk.csi.example.com, '2']
fixable: false
preemption: [NeedsHigherPriority]
schedulerSaid: "0/1 nodes are available: 1 node(s) exceed max volume count. no new claims to deallocate, preemption: 0/1 nodes are available: 1 No preemption victims found for incoming pod."
