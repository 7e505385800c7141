kubectl delete pod -n shop loner
