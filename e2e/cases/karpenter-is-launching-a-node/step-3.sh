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
type: Normal
reason: Nominated
message: "Pod should schedule on: nodeclaim/default-7xk2p"
count: 1
firstTimestamp: "$now"
lastTimestamp: "$now"
EOF
