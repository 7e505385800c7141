{{- if .Values.rbac.create }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "unpend.name" . }}
  labels:
    {{- include "unpend.labels" . | nindent 4 }}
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
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "unpend.name" . }}
  labels:
    {{- include "unpend.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "unpend.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "unpend.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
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
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ include "unpend.name" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "unpend.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
