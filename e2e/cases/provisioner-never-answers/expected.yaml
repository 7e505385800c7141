story: Every filter passes and a node is chosen, but no volume ever comes.
workload: shop/Deployment/db
reasons: [VolumeClaim]
culprits: [PersistentVolumeClaim/data, StorageClass/zonal]
mentions: [disk.csi.example.com]
fixable: false
unforeseeable: Nothing in the cluster shows that the provisioner is down.
