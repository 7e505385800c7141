tests:
  - healthStatus:
      status: Healthy
      message: "No selected pod is stuck."
    inputPath: testdata/ready.yaml
  - healthStatus:
      status: Progressing
      message: "StatefulSet index has 1 Pending pod: InsufficientResources."
    inputPath: testdata/grace_period.yaml
  - healthStatus:
      status: Degraded
      message: "StatefulSet index has 1 Pending pod: InsufficientResources."
    inputPath: testdata/stalled.yaml
  - healthStatus:
      status: Progressing
      message: "Waiting for the unpend operator"
    inputPath: testdata/stale.yaml
  - healthStatus:
      status: Progressing
      message: "Waiting for the unpend operator"
    inputPath: testdata/no_status.yaml
