image:
  # No image is published yet: build the Dockerfile, push it, and name it here.
  repository: unpend
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# A second replica is a warm standby: it watches the cluster, and takes over when the leader goes.
replicas: 1

controller:
  # How long a workload must be stuck before its diagnosis is written.
  settle: 5s
  # The shortest time between two writes that change only figures.
  refresh: 1m
  maxWritesPerSecond: 20
  maxDiagnoses: 1000
  maxDiagnosesPerNamespace: 100
  # Lets a diagnosis name other namespaces' workloads. For single-tenant clusters.
  revealOtherNamespaces: false
  # The cluster's KubeSchedulerConfiguration, as an object, if it is not the default.
  schedulerConfig: {}
  # Serves /metrics, /healthz and /readyz. Use "[::]" in an IPv6 cluster.
  listenHost: 0.0.0.0
  port: 8080
  logFormat: json
  logLevel: info
  extraArgs: []

crds:
  install: true
  # SchedulingChecks belong to users, so their definition outlives `helm uninstall`. Diagnoses go with the operator.
  keepChecks: true

serviceAccount:
  create: true
  # Defaults to the release's name.
  name: ""

rbac:
  create: true
  # Lets whoever has the `edit` or `admin` role in a namespace manage its SchedulingChecks.
  aggregateChecksToEdit: true
  # Lets whoever has the `view` role read diagnoses, which name nodes, their labels and their taints.
  aggregateDiagnosesToView: false

# The operator goes to the front of the scheduler's queue, but never evicts anyone.
priorityClass:
  create: true
  # Defaults to the release's name. With `create: false`, names an existing class.
  name: ""
  value: 1000000000

# Sized for 5,000 nodes and 150,000 pods; docs/performance.md has the measurements.
resources:
  requests:
    cpu: 50m
    memory: 192Mi
  limits:
    memory: 512Mi

podAnnotations: {}
podLabels: {}
nodeSelector:
  kubernetes.io/os: linux
tolerations: []
affinity: {}

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  # How long pods must be Blocked before the alert fires.
  stuckFor: 15m
  labels: {}

networkPolicy:
  enabled: false
  # Who may reach /metrics, as NetworkPolicy peers. Empty means anyone.
  metricsFrom: []
  apiServerPorts: [443, 6443]

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"
