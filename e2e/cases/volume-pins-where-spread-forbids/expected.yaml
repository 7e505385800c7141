story: Both replicas' disks are in za, where the spread constraint allows one.
workload: shop/StatefulSet/db
reasons: [TopologySpread, VolumeTopology]
mentions: [data-db-1, za, spread]
fixable: true
preemption: [CannotHelp]
schedulerSaid: "0/2 nodes are available: 1 node(s) didn't match PersistentVolume's node affinity, 1 node(s) didn't match pod topology spread constraints. no new claims to deallocate, preemption: 0/2 nodes are available: 1 No preemption victims found for incoming pod, 1 Preemption is not helpful for scheduling."
