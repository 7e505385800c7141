# Stands in for karpenter, which does not run here.
pod() { kubectl get pods -n shop -l app=web -o "jsonpath={.items[0].metadata.$1}"; }
now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
kubectl create -f - <<EOF
apiVersion: v1
kind: Event
metadata: {generateName: web., namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, namespace: shop, name: $(pod name), uid: $(pod uid)}
source: {component: karpenter}
reportingComponent: karpenter
type: Warning
reason: FailedScheduling
message: "Failed to schedule pod, no instance type has enough resources, requirements=karpenter.sh/nodepool In [default], resources={\"cpu\":\"96\",\"pods\":\"1\"}"
count: 1
firstTimestamp: "$now"
lastTimestamp: "$now"
EOF
