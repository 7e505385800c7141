story: A queue's gate holds the pod, which is for the queue to lift.
workload: shop/Deployment/web
reasons: [SchedulingGate]
state: Waiting
mentions: [kueue.x-k8s.io/admission, fit]
neverInCommands: [schedulingGates]
fixable: false
