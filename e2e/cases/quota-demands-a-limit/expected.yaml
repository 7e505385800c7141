story: The quota counts memory limits, so a pod without one is refused.
workload: shop/StatefulSet/db
reasons: [PodCreationRefused]
culprits: [ResourceQuota/budget]
mentions: [limits.memory]
fixable: false
