{{- define "toolbus.natsConfig" -}}
server_name: $POD_NAME
http_port: 8222
jetstream { store_dir: /data }
authorization { user: toolbus, password: $QUOTED_PASSWORD }

# A host that vanishes closes no socket, so its workers are dealt calls until NATS gives up on it.
ping_interval: "5s"
ping_max: 3
{{- if gt (int .Values.nats.nodes) 1 }}

lame_duck_grace_period: "5s"
lame_duck_duration: "30s"
cluster {
  name: toolbus
  port: 6222
  authorization { user: toolbus, password: $QUOTED_PASSWORD }
  routes: $ROUTES
}
{{- end }}
{{- end }}

{{- if include "toolbus.ownsNats" . }}
{{- $this := list . "nats" }}
{{- $name := print .Release.Name "-nats" }}
{{- $nodes := int .Values.nats.nodes }}
{{- $isCluster := gt $nodes 1 }}
{{- /* A lone server's data cannot join a cluster, so the two never share a volume. */}}
{{- $volume := $isCluster | ternary "cluster" "data" }}
{{- with lookup "apps/v1" "StatefulSet" .Release.Namespace $name }}
  {{- if ne (first .spec.volumeClaimTemplates).metadata.name $volume }}
    {{- fail "An upgrade cannot change nats.nodes. Run `toolbus backup`, uninstall, install anew, and run `toolbus restore`." }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
data:
  nats.conf: | {{- include "toolbus.natsConfig" . | nindent 4 }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $nodes }}
  serviceName: {{ $name }}-nodes
  # No node is ready before a second one has started.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "toolbus.selector" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "toolbus.selector" $this | nindent 8 }}
      annotations:
        checksum/config: {{ include "toolbus.natsConfig" . | sha256sum | quote }}
    spec:
      {{- include "toolbus.pod" $this | nindent 6 }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: nats
          image: {{ quote .Values.nats.image }}
          {{- include "toolbus.container" . | nindent 10 }}
          command: [nats-server, --config=/etc/nats/nats.conf]
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - {{ include "toolbus.natsPassword" . | indent 14 | trim }}
            # NATS parses a variable as it does its file, and would take a password such as 1k for a number.
            - { name: QUOTED_PASSWORD, value: '"$(NATS_PASSWORD)"' }
            {{- if $isCluster }}
            {{- $routes := list }}
            {{- range until $nodes }}
              {{- $routes = append $routes (printf "nats://toolbus:$(NATS_PASSWORD)@%s-%d.%s-nodes:6222" $name . $name) }}
            {{- end }}
            - { name: ROUTES, value: {{ toJson $routes | squote }} }
            {{- end }}
          ports:
            - { name: client, containerPort: 4222 }
            - { name: cluster, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          # Only the first asks whether every stream has caught up, which a rolling upgrade must wait for.
          startupProbe: { httpGet: { path: /healthz, port: monitor }, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 900 }
          readinessProbe: { httpGet: { path: "/healthz?js-server-only=true", port: monitor }, periodSeconds: 5, timeoutSeconds: 5 }
          livenessProbe: { httpGet: { path: "/healthz?js-enabled-only=true", port: monitor }, periodSeconds: 30, timeoutSeconds: 10 }
          {{- if $isCluster }}
          # As a lame duck it hands over its streams, sends its clients away one by one, and ignores the SIGTERM that
          # follows. A lone server would only be away for longer.
          lifecycle: { preStop: { exec: { command: [sh, -c, "nats-server --signal ldm=1 && sleep 1"] } } }
          {{- end }}
          resources: {{ toJson .Values.nats.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: {{ $volume }}, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
  volumeClaimTemplates:
    - metadata: { name: {{ $volume }} }
      spec: {{- include "toolbus.claim" .Values.nats.storage | nindent 8 }}
---
{{ include "toolbus.disruptionBudget" $this }}
---
apiVersion: v1
kind: Service
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  selector: {{- include "toolbus.selector" $this | nindent 4 }}
  ports: [{ name: client, port: 4222 }]
---
apiVersion: v1
kind: Service
metadata: {{- include "toolbus.metadata" (list . "nats-nodes") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "toolbus.selector" $this | nindent 4 }}
  ports: [{ name: cluster, port: 6222 }]

{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "toolbus.metadata" $this | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "toolbus.selector" $this | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 4222 }]
      from:
        {{- range $component, $_ := include "toolbus.services" . | fromJson }}
        - podSelector:
            matchLabels: {{- include "toolbus.selector" (list $ $component) | nindent 14 }}
        {{- end }}
        {{- with .Values.networkPolicy.natsClients }}{{ toYaml . | nindent 8 }}{{ end }}
    - ports: [{ port: 6222 }]
      from:
        - podSelector:
            matchLabels: {{- include "toolbus.selector" $this | nindent 14 }}
{{- end }}
{{- else if .Values.networkPolicy.enabled }}
  {{- fail "networkPolicy guards only the chart's own NATS, not nats.external." }}
{{- end }}
