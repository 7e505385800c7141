story: Lifting the gate would not be enough.
workload: shop/Deployment/web
reasons: [SchedulingGate]
state: Waiting
mentions: [kueue.x-k8s.io/admission, cpu]
neverInCommands: [schedulingGates]
fixable: false
