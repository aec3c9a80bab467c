{{/* The bridge, the orchestrator and the workers by component, as JSON: each one's values, with its `args` and `port`. */}}
{{- define "toolbus.services" -}}
{{- $workers := dict }}
{{- if not .Values.project.enabled }}
  {{- $importer := dict "resources" (dict "limits" (dict "memory" "2Gi")) }}
  {{- $workers = dict "weather" dict "attractions" dict "itinerary" dict "orders" $importer }}
{{- else if .Values.project.config }}
  {{- $config := fromYaml .Values.project.config }}
  {{- with $config.Error }}{{ fail (print "project.config is no toolbus.yaml: " .) }}{{ end }}
  {{- range $name, $_ := $config.workers }}{{ $_ := set $workers $name dict }}{{ end }}
{{- end }}
{{- $unlisted := and .Values.project.enabled (not .Values.project.config) }}
{{- range $name, $_ := .Values.workers }}
  {{- if not (or $unlisted (hasKey $workers $name)) }}
    {{- fail (printf "There is no worker %q. Choose %s, or set project.enabled for an image of your own." $name (keys $workers | sortAlpha | join ", ")) }}
  {{- end }}
{{- end }}

{{- $services := dict
  "mcp-bridge" (merge (dict "args" (list "bridge") "port" 8700) .Values.bridge)
  "orchestrator" (merge (dict "args" (list "orchestrator") "port" 8701) .Values.orchestrator) }}
{{- range $name, $worker := mergeOverwrite $workers (deepCopy .Values.workers) }}
  {{- $component := print (lower $name | replace "_" "-") "-worker" }}
  {{- if hasKey $services $component }}{{ fail (printf "Two workers would both be called %s. Rename one." $component) }}{{ end }}
  {{- $_ := set $services $component (merge (dict "args" (list "worker" $name) "port" 8700) $worker) }}
{{- end }}
{{- if and $unlisted (not .Values.workers) }}
  {{- $_ := set $services "workers" (dict "args" (list "worker") "port" 8700) }}
{{- end }}
{{- toJson $services }}
{{- end }}

{{/* The settings that follow from values, as YAML. All are set, if only to nothing, so that no Secret can set them. */}}
{{- define "toolbus.settings" -}}
{{- $release := .Release.Name }}
{{- $hosts := list }}
{{- range $service := list (print $release "-mcp-bridge") (print $release "-orchestrator") }}
  {{- $qualified := print $service "." $.Release.Namespace }}
  {{- $hosts = concat $hosts (list $service $qualified (print $qualified ".svc") (print $qualified ".svc." $.Values.clusterDomain)) }}
{{- end }}
{{- if .Values.ingress.enabled }}{{ $hosts = append $hosts .Values.ingress.host }}{{ end -}}
TOOLBUS_HOST: 0.0.0.0
TOOLBUS_BRIDGE_PORT: 8700
TOOLBUS_ORCHESTRATOR_PORT: 8701
TOOLBUS_WORKER_PORT: 8700
TOOLBUS_MCP_URL: http://{{ $release }}-mcp-bridge:8700/mcp
TOOLBUS_ORCHESTRATOR_URL: http://{{ $release }}-orchestrator:8701
TOOLBUS_ALLOWED_HOSTS: {{ concat $hosts .Values.access.allowedHosts | join "," | quote }}
TOOLBUS_OPEN: {{ include "toolbus.isClosed" . | empty | ternary 1 0 }}
TOOLBUS_REQUIRE_KEYS: {{ .Values.access.requireKeys | ternary 1 0 }}
TOOLBUS_OIDC_ISSUER: {{ quote .Values.access.oidc.issuer }}
TOOLBUS_OIDC_AUDIENCE: {{ quote .Values.access.oidc.audience }}
TOOLBUS_OIDC_CLIENT_ID: {{ quote .Values.access.oidc.clientId }}
TOOLBUS_OIDC_SCOPES: {{ quote .Values.access.oidc.scopes }}
TOOLBUS_SAMPLE: {{ .Values.sample | ternary 1 0 }}
TOOLBUS_STORAGE_REPLICAS: {{ if include "toolbus.ownsNats" . }}{{ .Values.nats.nodes }}{{ else }}{{ .Values.nats.external.storageReplicas }}{{ end }}
{{- if include "toolbus.ownsJaeger" . }}
OTEL_EXPORTER_OTLP_ENDPOINT: http://{{ $release }}-jaeger:4318
TOOLBUS_JAEGER_URL: {{ .Values.jaeger.url | default "http://localhost:16686" | quote }}
{{- else }}
OTEL_EXPORTER_OTLP_ENDPOINT: {{ quote .Values.jaeger.external.endpoint }}
TOOLBUS_JAEGER_URL: {{ quote .Values.jaeger.url }}
{{- end }}
{{- end }}

{{/* A container's `env`. Takes the root context and the service's own `env`. */}}
{{- define "toolbus.env" -}}
{{- $root := first . }}
{{- $settings := include "toolbus.settings" $root | fromYaml }}
{{- $given := mergeOverwrite (deepCopy $root.Values.env) (last . | default dict) }}
{{- range $name := keys $given $root.Values.secrets }}
  {{- if or (hasKey $settings $name) (has $name (list "NATS_URL" "NATS_PASSWORD")) }}
    {{- fail (printf "The chart sets %s. Use its values instead: sample, access, nats or jaeger." $name) }}
  {{- else if and (hasKey $given $name) (or (regexMatch "_(KEY|TOKEN|SECRET|PASSWORD|HEADERS)$" $name) (regexMatch "://[^/@]*:[^/]*@" (get $given $name | toString))) }}
    {{- fail (printf "%s would be readable in the Deployment. Move it from env to secrets or existingSecret." $name) }}
  {{- end }}
{{- end }}
{{- if include "toolbus.ownsNats" $root -}}
- {{ include "toolbus.natsPassword" $root | indent 2 | trim }}
- { name: NATS_URL, value: "nats://toolbus:$(NATS_PASSWORD)@{{ $root.Release.Name }}-nats:4222" }
{{- else -}}
- name: NATS_URL
  valueFrom:
    secretKeyRef: { name: {{ $root.Values.nats.external.existingSecret | default (print $root.Release.Name "-nats") | quote }}, key: url }
{{- end }}
{{- /* The home folder is read-only, and a hosted server may want one for its caches. */}}
{{- range $name, $value := mergeOverwrite (dict "HOME" "/tmp" "OTEL_BSP_SCHEDULE_DELAY" 500) $given $settings }}
{{- /* Helm reads a file's numbers as floats, and would print a million as 1e+06. */}}
- { name: {{ quote $name }}, value: {{ kindIs "float64" $value | ternary (int64 $value) $value | toString | toJson }} }
{{- end }}
{{- end }}
