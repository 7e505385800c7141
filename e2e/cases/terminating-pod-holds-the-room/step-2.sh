kubectl delete pod -n shop old --wait=false
