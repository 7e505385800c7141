{{- $controller := .Values.controller }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  # In a full cluster the old pod must go before the new one fits.
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "unpend.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "unpend.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/scheduler-config: {{ toYaml $controller.schedulerConfig | sha256sum | trunc 16 | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "unpend.serviceAccount" . }}
      {{- with include "unpend.priorityClass" . }}
      priorityClassName: {{ . }}
      {{- end }}
      enableServiceLinks: false
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" }}
      {{- with index $.Values $field }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "unpend.selector" . | nindent 14 }}
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
        - name: unpend
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - --listen={{ $controller.listenHost }}:{{ int $controller.port }}
            - --settle={{ $controller.settle }}
            - --refresh={{ $controller.refresh }}
            - --max-writes-per-second={{ int $controller.maxWritesPerSecond }}
            - --max-diagnoses={{ int $controller.maxDiagnoses }}
            - --max-diagnoses-per-namespace={{ int $controller.maxDiagnosesPerNamespace }}
            - --log-format={{ $controller.logFormat }}
            - --log-level={{ $controller.logLevel }}
            {{- if $controller.revealOtherNamespaces }}
            - --reveal-other-namespaces
            {{- end }}
            {{- if $controller.schedulerConfig }}
            - --scheduler-config=/etc/unpend/scheduler.yaml
            {{- end }}
            {{- range $controller.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            # A restarted container takes its own Lease back at once.
            - name: UNPEND_IDENTITY
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          ports:
            - name: http
              containerPort: {{ int $controller.port }}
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
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
      {{- if $controller.schedulerConfig }}
          volumeMounts:
            - {name: scheduler-config, mountPath: /etc/unpend, readOnly: true}
      volumes:
        - name: scheduler-config
          configMap:
            name: {{ include "unpend.name" . }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "unpend.metadata" . | nindent 2 }}
data:
  scheduler.yaml: |
    {{- toYaml $controller.schedulerConfig | nindent 4 }}
{{- end }}
