story: The limit is above the namespace's maximum.
workload: shop/Deployment/web
reasons: [PodCreationRefused]
culprits: [LimitRange/ceiling]
mentions: [cpu]
fixable: false
