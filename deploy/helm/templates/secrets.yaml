{{- with .Values.secrets }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "toolbus.metadata" (list $ "settings") | nindent 2 }}
data:
  {{- range $name, $value := . }}
  {{ quote $name }}: {{ b64enc $value | quote }}
  {{- end }}
{{- end }}

{{- with .Values.project.config }}
---
# It may hold a hosted server's headers.
apiVersion: v1
kind: Secret
metadata: {{- include "toolbus.metadata" (list $ "project") | nindent 2 }}
data:
  toolbus.yaml: {{ b64enc . | quote }}
{{- end }}

{{- $nats := .Values.nats }}
{{- if and $nats.external.url $nats.external.existingSecret }}
  {{- fail "Give nats.external a url or an existingSecret, not both." }}
{{- end }}
{{- if or $nats.external.url (and (include "toolbus.ownsNats" .) (not $nats.existingSecret)) }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "toolbus.metadata" (list . "nats") | nindent 2 }}
data:
  {{- if $nats.external.url }}
  url: {{ b64enc $nats.external.url | quote }}
  {{- else }}
  {{- $installed := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-nats") }}
  password: {{ dig "data" "password" (randAlphaNum 40 | b64enc) $installed | quote }}
  {{- end }}
{{- end }}
