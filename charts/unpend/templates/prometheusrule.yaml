{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: unpend
      rules:
        - alert: PodsCannotBeScheduled
          expr: max by (namespace, reason) (unpend_stuck_pods{state="Blocked"}) > 0
          for: {{ .Values.prometheusRule.stuckFor }}
          labels: {severity: warning}
          annotations:
            summary: {{ `"{{ $value }} pods in {{ $labels.namespace }} cannot be scheduled: {{ $labels.reason }}"` }}
            description: {{ `"For the cause and the fix, run: kubectl get sdiag -o wide -n {{ $labels.namespace }}"` }}
        - alert: UnpendHasNoLeader
          expr: absent(unpend_leader == 1)
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: No unpend operator holds the Lease, so diagnoses and checks are not being updated.
        - alert: UnpendOutOfSync
          expr: min by (kind) (unpend_watch_synced) == 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: {{ `"unpend cannot watch {{ $labels.kind }}. Its log says why."` }}
        - alert: UnpendDropsDiagnoses
          expr: max(unpend_diagnoses_dropped) > 0
          for: 30m
          labels: {severity: info}
          annotations:
            summary: {{ `"{{ $value }} stuck workloads have no stored diagnosis because of the caps. kubectl unpend shows them all."` }}
{{- end }}
