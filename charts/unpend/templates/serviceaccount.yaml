{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "unpend.serviceAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "unpend.labels" . | nindent 4 }}
{{- end }}
