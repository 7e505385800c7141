{{- if .Values.rbac.create }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "unpend.name" . }}-edit-checks
  labels:
    {{- include "unpend.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregateChecksToEdit }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    {{- end }}
rules:
  - apiGroups: [unpend.dev]
    resources: [schedulingchecks]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "unpend.name" . }}-view-diagnoses
  labels:
    {{- include "unpend.labels" . | nindent 4 }}
    {{- if .Values.rbac.aggregateDiagnosesToView }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
    {{- end }}
rules:
  - apiGroups: [unpend.dev]
    resources: [schedulingchecks, schedulingdiagnoses]
    verbs: [get, list, watch]
{{- end }}
