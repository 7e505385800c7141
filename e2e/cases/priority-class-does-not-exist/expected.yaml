story: Admission refuses a pod whose PriorityClass is missing.
workload: shop/Deployment/web
reasons: [PodCreationRefused]
mentions: [business-critical]
fixable: false
