{{/* Those that take a list take the root context and a component's name, such as `mcp-bridge`. */}}

{{- define "toolbus.selector" -}}
app.kubernetes.io/name: toolbus
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . | quote }}
{{- end }}

{{- define "toolbus.metadata" -}}
{{- $root := first . -}}
name: {{ $root.Release.Name }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "toolbus.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  app.kubernetes.io/version: {{ $root.Chart.AppVersion | quote }}
{{- end }}

{{/* What every pod's spec has. */}}
{{- define "toolbus.pod" -}}
{{- $values := (first .).Values -}}
automountServiceAccountToken: false
# The links of a release called toolbus would be read as settings: TOOLBUS_ORCHESTRATOR_PORT=tcp://…
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  fsGroup: 1000
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "toolbus.selector" . | nindent 8 }}
{{- with $values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with $values.nodeSelector }}
nodeSelector: {{ toJson . }}
{{- end }}
{{- with $values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What every container has. */}}
{{- define "toolbus.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: { drop: [ALL] }
{{- end }}

{{/* `minAvailable` would keep a node with a lone replica from ever being drained. */}}
{{- define "toolbus.disruptionBudget" -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "toolbus.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "toolbus.selector" . | nindent 6 }}
{{- end }}

{{/* Takes a `storage` value. */}}
{{- define "toolbus.claim" -}}
accessModes: [ReadWriteOnce]
resources: { requests: { storage: {{ .size }} } }
{{- with .className }}
storageClassName: {{ quote . }}
{{- end }}
{{- end }}

{{/* These three are empty for no. */}}
{{- define "toolbus.ownsNats" }}{{ if not (or .Values.nats.external.url .Values.nats.external.existingSecret) }}yes{{ end }}{{ end }}
{{- define "toolbus.ownsJaeger" }}{{ if and .Values.jaeger.enabled (not .Values.jaeger.external.endpoint) }}yes{{ end }}{{ end }}
{{- define "toolbus.isClosed" }}{{ if or .Values.access.requireKeys .Values.access.oidc.issuer }}yes{{ end }}{{ end }}

{{- define "toolbus.natsPassword" -}}
name: NATS_PASSWORD
valueFrom:
  secretKeyRef: { name: {{ .Values.nats.existingSecret | default (print .Release.Name "-nats") | quote }}, key: password }
{{- end }}
