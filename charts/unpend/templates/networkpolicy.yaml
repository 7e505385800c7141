{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "unpend.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - port: http
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
  egress:
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - port: {{ int . }}
        {{- end }}
        # Some providers give the API server's address as a name.
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
{{- end }}
