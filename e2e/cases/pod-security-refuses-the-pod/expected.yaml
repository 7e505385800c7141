story: The namespace enforces the baseline profile and the pod wants the host network.
workload: shop/Deployment/web
reasons: [PodCreationRefused]
mentions: [PodSecurity|Pod Security]
fixable: false
unforeseeable: Pod Security admission is not modelled.
