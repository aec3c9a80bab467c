name: project-name

x-healthcheck: &healthcheck { interval: 2s, timeout: 5s, retries: 5, start_period: 60s }

x-service: &service
  build: .
  env_file: [{ path: .env, required: false }]
  # These win over .env, whose addresses and ports are the host's. An empty value counts as unset.
  environment:
    NATS_URL: nats://toolbus:${NATS_PASSWORD:-toolbus-development}@nats:4222
    NATS_CREDS: ""
    TOOLBUS_STORAGE_REPLICAS: 1
    TOOLBUS_HOST: 0.0.0.0
    # One port in every container, so that one health check fits all.
    TOOLBUS_BRIDGE_PORT: 8700
    TOOLBUS_ORCHESTRATOR_PORT: 8700
    TOOLBUS_WORKER_PORT: 8700
    TOOLBUS_MCP_URL: http://mcp-bridge:8700/mcp
    TOOLBUS_ORCHESTRATOR_URL: http://orchestrator:8700
    TOOLBUS_ALLOWED_HOSTS: mcp-bridge,orchestrator,${TOOLBUS_ALLOWED_HOSTS:-}
    # Keyless use is safe here only because every port is published on loopback.
    TOOLBUS_OPEN: 1
    TOOLBUS_JAEGER_URL: http://localhost:${JAEGER_PORT:-16686}
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: ""
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: http/json
    OTEL_BSP_SCHEDULE_DELAY: 500
    NO_PROXY: nats,jaeger,mcp-bridge,orchestrator,host.docker.internal,${NO_PROXY:-}
  depends_on:
    nats: { condition: service_healthy }
    jaeger: { condition: service_started }
  healthcheck:
    <<: *healthcheck
    # The image has neither curl nor wget.
    test:
      - CMD
      - bash
      - -c
      - exec 3<>/dev/tcp/127.0.0.1/8700 && printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && head -1 <&3 | grep ' 200 '
  extra_hosts: [host.docker.internal:host-gateway]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  mem_limit: 512m
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  nats:
    image: nats:2.15.3-alpine
    command:
      [--jetstream, --store_dir=/data, --http_port=8222, --user=toolbus, "--pass=${NATS_PASSWORD:-toolbus-development}"]
    volumes: [nats:/data]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -Y, "off", -qO-, http://127.0.0.1:8222/healthz]
    restart: unless-stopped
    mem_limit: 1g

  # It keeps traces in memory, until it stops.
  jaeger:
    image: jaegertracing/jaeger:2.20.0
    ports: ["127.0.0.1:${JAEGER_PORT:-16686}:16686"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -Y, "off", -qO-, http://127.0.0.1:13133/status]
    restart: unless-stopped
    mem_limit: 2g

  mcp-bridge:
    <<: *service
    command: [bridge]
    ports: ["127.0.0.1:${TOOLBUS_BRIDGE_PORT:-8700}:8700"]

  orchestrator:
    <<: *service
    command: [orchestrator]
    ports: ["127.0.0.1:${TOOLBUS_ORCHESTRATOR_PORT:-8701}:8700"]
    depends_on:
      mcp-bridge: { condition: service_healthy }

  # Every worker of toolbus.yaml. `docker compose up -d --scale workers=3` runs three replicas of each.
  workers:
    <<: *service
    command: [worker]

  # To scale one worker by itself, give it a service of its own:
  # desk:
  #   <<: *service
  #   command: [worker, desk]

volumes:
  nats:
