{{- define "unpend.name" -}}
{{- ternary .Release.Name (printf "%s-unpend" .Release.Name) (contains "unpend" .Release.Name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "unpend.selector" -}}
app.kubernetes.io/name: unpend
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "unpend.labels" -}}
{{ include "unpend.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{/* The metadata of a namespaced object. It ends with the labels, so that more can follow. */}}
{{- define "unpend.metadata" -}}
name: {{ include "unpend.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "unpend.labels" . | nindent 2 }}
{{- end }}

{{- define "unpend.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "unpend.name" .) -}}
{{- end }}

{{- define "unpend.priorityClass" -}}
{{- .Values.priorityClass.name | default (ternary (include "unpend.name" .) "" .Values.priorityClass.create) -}}
{{- end }}
