{{- $oidc := .Values.access.oidc }}
{{- if and (or $oidc.issuer $oidc.audience $oidc.clientId) (not (and $oidc.issuer $oidc.audience)) }}
  {{- fail "access.oidc needs both an issuer and an audience." }}
{{- end }}
{{- $project := .Values.project }}
{{- if and $project.config (not $project.enabled) }}{{ fail "project.config needs project.enabled." }}{{ end }}
{{- /* Kubernetes accepts both of these, and then never starts the pods. A StatefulSet's name must fit in 52 characters. */}}
{{- if gt (len .Release.Name) 45 }}{{ fail "The release's name may have at most 45 characters." }}{{ end }}
{{- if regexMatch ":[^/]*$" .Values.image.repository }}
  {{- fail "image.repository takes no tag or digest. Give image.tag a TAG, or TAG@sha256:DIGEST." }}
{{- end }}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toJson | trimAll "\"") }}

{{- range $component, $service := include "toolbus.services" . | fromJson }}
{{- $this := list $ $component }}
{{- $replicas := dig "replicas" 1 $service | int }}
{{- $resources := mergeOverwrite (deepCopy $.Values.resources) ($service.resources | default dict) }}
{{- $isWorker := eq (first $service.args) "worker" }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  {{- if not $service.autoscaling }}
  replicas: {{ $replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 25% }
  selector:
    matchLabels: {{- include "toolbus.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolbus.selector" $this | nindent 8 }}
      annotations:
        kubectl.kubernetes.io/default-container: toolbus
        # Pods read these only as they start.
        checksum/values: {{ list $.Values.secrets $.Values.nats.external.url $project.config | toJson | sha256sum | quote }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "toolbus.pod" $this | nindent 6 }}
      # Running calls get 25 seconds, after the wait of preStop and before spans are flushed.
      terminationGracePeriodSeconds: 40
      {{- if $project.enabled }}
      # So that the pod's first process reaps what hosted servers leave behind.
      shareProcessNamespace: true
      {{- end }}
      {{- if include "toolbus.ownsNats" $ }}
      # A service that starts without NATS exits, and Kubernetes would wait longer before each new try.
      initContainers:
        - name: await-nats
          image: {{ quote $image }}
          {{- include "toolbus.container" $ | nindent 10 }}
          command:
            - node
            - --eval
            - |
              setInterval(() => {
                const socket = net.connect({ host: "{{ $.Release.Name }}-nats", port: 4222, timeout: 5000 }, process.exit);
                socket.on("timeout", socket.destroy).on("error", ({ message }) => console.error(`No NATS yet: ${message}`));
              }, 500);
          resources: {{ toJson $resources }}
      {{- end }}
      containers:
        - name: toolbus
          image: {{ quote $image }}
          {{- include "toolbus.container" $ | nindent 10 }}
          args: {{ toJson $service.args }}
          {{- if $project.enabled }}
          workingDir: {{ quote $project.folder }}
          {{- end }}
          env: {{- include "toolbus.env" (list $ $service.env) | nindent 12 }}
          {{- if or $.Values.secrets $.Values.existingSecret }}
          envFrom:
            {{- with $.Values.existingSecret }}
            - secretRef: { name: {{ quote . }} }
            {{- end }}
            {{- if $.Values.secrets }}
            - secretRef: { name: {{ $.Release.Name }}-settings }
            {{- end }}
          {{- end }}
          ports: [{ name: http, containerPort: {{ $service.port }} }]
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 4 }
          # A handler may compute for a long time, and a restart would lose its calls.
          livenessProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 15, timeoutSeconds: 10, failureThreshold: 8 }
          {{- if not $isWorker }}
          # New connections keep coming until every node has heard that this pod is leaving its Service.
          lifecycle: { preStop: { exec: { command: [sleep, "5"] } } }
          {{- end }}
          resources: {{ toJson $resources }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- if $project.config }}
            - { name: project, mountPath: {{ print $project.folder "/toolbus.yaml" | quote }}, subPath: toolbus.yaml, readOnly: true }
            {{- end }}
            {{- with $.Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- if $project.config }}
        - { name: project, secret: { secretName: {{ $.Release.Name }}-project } }
        {{- end }}
        {{- with $.Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
---
{{ include "toolbus.disruptionBudget" $this }}

{{- if not $isWorker }}
---
# Never a NodePort or a LoadBalancer: this port also serves /metrics, which takes no key.
apiVersion: v1
kind: Service
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "toolbus.selector" $this | nindent 4 }}
  ports: [{ name: http, port: {{ $service.port }}, targetPort: http }]
{{- end }}

{{- with $service.autoscaling }}
{{- if or (lt $replicas 1) (gt $replicas (int .maxReplicas)) }}
  {{- fail (printf "workers.%s.replicas must be from 1 to its autoscaling.maxReplicas." (last $service.args)) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $.Release.Name }}-{{ $component }} }
  minReplicas: {{ $replicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource: { name: cpu, target: { type: AverageValue, averageValue: {{ .targetCpu | default "500m" }} } }
{{- end }}
{{- end }}
