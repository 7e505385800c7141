{{- if .Values.priorityClass.create }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "unpend.priorityClass" . }}
  labels:
    {{- include "unpend.labels" . | nindent 4 }}
description: Keeps unpend running in a full cluster, without evicting anyone.
value: {{ int .Values.priorityClass.value }}
preemptionPolicy: Never
{{- end }}
