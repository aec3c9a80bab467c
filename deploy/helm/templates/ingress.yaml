{{- with .Values.ingress }}
{{- if .enabled }}
{{- if not (include "toolbus.isClosed" $) }}
  {{- fail "An Ingress would serve anyone. Set access.requireKeys=true, or access.oidc." }}
{{- end }}
{{- $host := required "ingress.host must be the public name, such as agent.example.com." .host }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "toolbus.metadata" (list $ "ingress") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecret }}
  tls: [{ hosts: [{{ quote $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        # Each is listed, since the prefix / would let /metrics out.
        # Some versions of ingress-nginx refuse a dot in an Exact or a Prefix path.
        paths:
          {{- range list "/mcp" "/.well-known/oauth-protected-resource" "/.well-known/oauth-protected-resource/mcp" }}
          - path: {{ . }}
            pathType: {{ contains "." . | ternary "ImplementationSpecific" "Prefix" }}
            backend: { service: { name: {{ $.Release.Name }}-mcp-bridge, port: { name: http } } }
          {{- end }}
          {{- range list "/v1" "/" "/app.js" "/app.css" "/favicon.svg" "/sign-in.json" "/openapi.json" }}
          - path: {{ . }}
            pathType: {{ get (dict "/v1" "Prefix" "/" "Exact") . | default "ImplementationSpecific" }}
            backend: { service: { name: {{ $.Release.Name }}-orchestrator, port: { name: http } } }
          {{- end }}
{{- end }}
{{- end }}
