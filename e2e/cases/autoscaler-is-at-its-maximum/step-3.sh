# Stands in for cluster-autoscaler, which does not run here.
pod() { kubectl get pods -n shop -l app=web -o "jsonpath={.items[0].metadata.$1}"; }
now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
kubectl create -f - <<EOF
apiVersion: v1
kind: Event
metadata: {generateName: web., namespace: shop}
involvedObject: {apiVersion: v1, kind: Pod, namespace: shop, name: $(pod name), uid: $(pod uid)}
source: {component: cluster-autoscaler}
reportingComponent: cluster-autoscaler
type: Normal
reason: NotTriggerScaleUp
message: "pod didn't trigger scale-up: 1 max node group size reached"
count: 1
firstTimestamp: "$now"
lastTimestamp: "$now"
EOF
