# values.schema.json describes every value.

image:
  repository: toolbus
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

sample: false

project:
  enabled: false
  folder: /app
  config: ""

env: {}
secrets: {}
existingSecret: ""

access:
  requireKeys: false
  oidc: { issuer: "", audience: "", clientId: "", scopes: "" }
  allowedHosts: []

resources:
  requests: { cpu: 100m, memory: 192Mi }
  limits: { cpu: "2", memory: 512Mi }

bridge:
  replicas: 1

orchestrator:
  replicas: 1

workers: {}

nats:
  image: nats:2.15.3-alpine
  nodes: 1
  existingSecret: ""
  storage: { size: 10Gi, className: "" }
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { cpu: "2", memory: 1Gi }
  external: { url: "", existingSecret: "", storageReplicas: 1 }

jaeger:
  enabled: true
  image: jaegertracing/jaeger:2.20.0
  url: ""
  storage: { size: 10Gi, className: "" }
  resources:
    requests: { cpu: 50m, memory: 256Mi }
    limits: { cpu: "2", memory: 2Gi }
  external: { endpoint: "" }

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: false
  natsClients: []

volumes: []
volumeMounts: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
clusterDomain: cluster.local
