tests:
  - healthStatus:
      status: Degraded
      message: "Claim data-index-0 pins the pod to zone za, whose only node n1 is 500m CPU short."
    inputPath: testdata/blocked.yaml
  - healthStatus:
      status: Degraded
      message: "Its anti-affinity term keeps 3 pods of other namespaces off every node."
    inputPath: testdata/blocking.yaml
  - healthStatus:
      status: Progressing
      message: "The scheduling gate example.com/quota holds the pod."
    inputPath: testdata/waiting.yaml
  - healthStatus:
      status: Progressing
      message: "Waiting for the unpend operator"
    inputPath: testdata/new.yaml
