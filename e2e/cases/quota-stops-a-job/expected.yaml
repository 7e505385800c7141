story: The quota has room for two of the four pods.
workload: shop/Job/import
reasons: [PodCreationRefused]
culprits: [ResourceQuota/budget]
mentions: [requests.cpu]
fixable: false
