apiVersion: v1
kind: Service
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
spec:
  # The metrics of an operator that is out of sync are the ones that matter.
  publishNotReadyAddresses: true
  selector:
    {{- include "unpend.selector" . | nindent 4 }}
  ports:
    - name: http
      port: {{ int .Values.controller.port }}
      targetPort: http
