{{- /* Helm never upgrades what is in crds/, so these are templates. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if and $.Values.crds.keepChecks (eq $crd.spec.names.kind "SchedulingCheck") }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep") }}
{{- end }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
