# Generated from charts/unpend by `just generate`.
---
# Source: unpend/templates/priorityclass.yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: unpend
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
description: Keeps unpend running in a full cluster, without evicting anyone.
value: 1000000000
preemptionPolicy: Never

---
# Source: unpend/templates/serviceaccount.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: unpend
  namespace: "unpend"
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"

---
# Source: unpend/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unpend
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [""]
    resources:
      - events
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - replicationcontrollers
      - resourcequotas
      - services
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [list, watch]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [list, watch]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [list, watch]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [list, watch]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [unpend.dev]
    resources: [schedulingdiagnoses]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [unpend.dev]
    resources: [schedulingchecks]
    verbs: [list, watch]
  - apiGroups: [unpend.dev]
    resources: [schedulingchecks/status, schedulingdiagnoses/status]
    verbs: [update]
---
# Source: unpend/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unpend-edit-checks
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [unpend.dev]
    resources: [schedulingchecks]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
# Source: unpend/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: unpend-view-diagnoses
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
rules:
  - apiGroups: [unpend.dev]
    resources: [schedulingchecks, schedulingdiagnoses]
    verbs: [get, list, watch]

---
# Source: unpend/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: unpend
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: unpend
subjects:
  - kind: ServiceAccount
    name: unpend
    namespace: "unpend"
---
# Source: unpend/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: unpend
  namespace: "unpend"
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
rules:
  # RBAC cannot limit `create` to a name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [unpend]
    verbs: [get, update]
---
# Source: unpend/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: unpend
  namespace: "unpend"
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: unpend
subjects:
  - kind: ServiceAccount
    name: unpend
    namespace: "unpend"

---
# Source: unpend/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: unpend
  namespace: "unpend"
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
spec:
  # The metrics of an operator that is out of sync are the ones that matter.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
  ports:
    - name: http
      port: 8080
      targetPort: http

---
# Source: unpend/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: unpend
  namespace: "unpend"
  labels:
    app.kubernetes.io/name: unpend
    app.kubernetes.io/instance: "unpend"
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 1
  # In a full cluster the old pod must go before the new one fits.
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: unpend
      app.kubernetes.io/instance: "unpend"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: unpend
        app.kubernetes.io/instance: "unpend"
        app.kubernetes.io/version: "0.1.0"
      annotations:
        checksum/scheduler-config: "44136fa355b3678a"
    spec:
      serviceAccountName: unpend
      priorityClassName: unpend
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: unpend
              app.kubernetes.io/instance: "unpend"
      securityContext:
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: unpend
          image: "unpend:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - controller
            - --listen=0.0.0.0:8080
            - --settle=5s
            - --refresh=1m
            - --max-writes-per-second=20
            - --max-diagnoses=1000
            - --max-diagnoses-per-namespace=100
            - --log-format=json
            - --log-level=info
          env:
            # A restarted container takes its own Lease back at once.
            - name: UNPEND_IDENTITY
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
