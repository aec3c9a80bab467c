# `docker compose up` needs no key and no .env. Settings in .env reach the services that use them.
# To change one that is fixed here, or to mount a file that a setting names, use docker-compose.override.yml.
#
# Only Compose reads these:
#   NATS_PASSWORD     Replaces the development password. Letters and digits.
#   PROMETHEUS_PORT   Where the `metrics` profile publishes Prometheus.
name: toolbus

x-environment: &environment
  NATS_URL: nats://toolbus:${NATS_PASSWORD:-toolbus-development}@nats:4222
  TOOLBUS_HOST: 0.0.0.0
  TOOLBUS_WORKER_PORT: 8700
  # Keyless use is safe here only because every port is published on loopback.
  TOOLBUS_OPEN: 1
  TOOLBUS_ALLOWED_HOSTS: mcp-bridge,orchestrator,${TOOLBUS_ALLOWED_HOSTS:-}
  TOOLBUS_SAMPLE: ${TOOLBUS_SAMPLE:-}
  TOOLBUS_LOG_LEVEL: ${TOOLBUS_LOG_LEVEL:-}
  TOOLBUS_MEMORY_BUDGET: ${TOOLBUS_MEMORY_BUDGET:-}
  OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318
  OTEL_BSP_SCHEDULE_DELAY: 500
  OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: ${OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT:-}
  HTTP_PROXY: ${HTTP_PROXY:-${http_proxy:-}}
  HTTPS_PROXY: ${HTTPS_PROXY:-${https_proxy:-}}
  NO_PROXY: nats,jaeger,prometheus,mcp-bridge,orchestrator,model,host.docker.internal,${NO_PROXY:-},${no_proxy:-}

x-places: &places
  TOOLBUS_CONTACT: ${TOOLBUS_CONTACT:-}
  OPEN_METEO_API_KEY: ${OPEN_METEO_API_KEY:-}
  TOOLBUS_GEOCODING_URL: ${TOOLBUS_GEOCODING_URL:-}
  TOOLBUS_GEOCODING_RATE: ${TOOLBUS_GEOCODING_RATE:-}
  TOOLBUS_WIKIVOYAGE_URL: ${TOOLBUS_WIKIVOYAGE_URL:-}
  TOOLBUS_WIKIVOYAGE_RATE: ${TOOLBUS_WIKIVOYAGE_RATE:-}

x-access: &access
  TOOLBUS_REQUIRE_KEYS: ${TOOLBUS_REQUIRE_KEYS:-}
  TOOLBUS_OIDC_ISSUER: ${TOOLBUS_OIDC_ISSUER:-}
  TOOLBUS_OIDC_AUDIENCE: ${TOOLBUS_OIDC_AUDIENCE:-}
  TOOLBUS_OIDC_CLIENT_ID: ${TOOLBUS_OIDC_CLIENT_ID:-}
  TOOLBUS_OIDC_SCOPES: ${TOOLBUS_OIDC_SCOPES:-}

x-healthcheck: &healthcheck
  test: [CMD, bash, /usr/local/bin/healthcheck, "8700"]
  interval: 3s
  timeout: 5s
  retries: 5
  start_period: 60s

x-service: &service
  image: toolbus
  pull_policy: never
  environment: *environment
  depends_on:
    nats: { condition: service_healthy }
  healthcheck: *healthcheck
  # Only Docker Desktop gives the host this name by itself.
  extra_hosts: [host.docker.internal:host-gateway]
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
      # Docker may give every container a proxy, and BusyBox's wget ignores NO_PROXY.
      test: [CMD, wget, -Y, "off", -qO-, http://127.0.0.1:8222/healthz]
      interval: 2s
    restart: unless-stopped
    mem_limit: 1g

  jaeger:
    image: jaegertracing/jaeger:2.20.0
    command: [--config=/etc/jaeger/config.yaml]
    environment: { GOMEMLIMIT: 1200MiB, NO_PROXY: prometheus }
    # /tmp is the one folder that the image's user may write to.
    volumes: [./deploy/jaeger.yaml:/etc/jaeger/config.yaml:ro, jaeger:/tmp]
    ports: [127.0.0.1:16686:16686]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -Y, "off", -qO-, http://127.0.0.1:13133/status]
    restart: unless-stopped
    mem_limit: 2g

  # Only with `--profile metrics`, which `down` needs too, or with COMPOSE_PROFILES=metrics in .env.
  prometheus:
    profiles: [metrics]
    image: prom/prometheus:v3.13.5
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=15d
      - --storage.tsdb.retention.size=2GB
    volumes: [./deploy/prometheus:/etc/prometheus:ro, prometheus:/prometheus]
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, wget, -Y, "off", -qO-, http://127.0.0.1:9090/-/ready]
    restart: unless-stopped
    mem_limit: 1g
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  mcp-bridge:
    <<: *service
    # Builds the one image that all the services below run.
    build: { context: ., dockerfile: deploy/Dockerfile }
    command: [bridge]
    ports: ["127.0.0.1:${TOOLBUS_BRIDGE_PORT:-8700}:8700"]
    environment:
      <<: [*environment, *access]

  orchestrator:
    <<: *service
    command: [orchestrator]
    ports: ["127.0.0.1:${TOOLBUS_ORCHESTRATOR_PORT:-8701}:8701"]
    depends_on:
      mcp-bridge: { condition: service_healthy }
    healthcheck:
      <<: *healthcheck
      test: [CMD, bash, /usr/local/bin/healthcheck, "8701"]
    environment:
      <<: [*environment, *access]
      TOOLBUS_MCP_URL: http://mcp-bridge:8700/mcp
      TOOLBUS_JAEGER_URL: ${TOOLBUS_JAEGER_URL:-http://localhost:16686}
      TOOLBUS_MODEL: ${TOOLBUS_MODEL:-}
      TOOLBUS_FORCE_MODEL: ${TOOLBUS_FORCE_MODEL:-}
      TOOLBUS_MODEL_SILENCE_SECONDS: ${TOOLBUS_MODEL_SILENCE_SECONDS:-}
      TOOLBUS_ASSISTANTS: ${TOOLBUS_ASSISTANTS:-}
      TOOLBUS_TRIGGERS: ${TOOLBUS_TRIGGERS:-}
      TOOLBUS_EVENT_TTL: ${TOOLBUS_EVENT_TTL:-}
      TOOLBUS_CONTEXT_CHARS: ${TOOLBUS_CONTEXT_CHARS:-}
      TOOLBUS_TOOL_SEARCH_THRESHOLD: ${TOOLBUS_TOOL_SEARCH_THRESHOLD:-}
      TOOLBUS_THREAD_TTL: ${TOOLBUS_THREAD_TTL:-}
      TOOLBUS_GEMINI_URL: ${TOOLBUS_GEMINI_URL:-}
      TOOLBUS_SHOP_TIMEZONE: ${TOOLBUS_SHOP_TIMEZONE:-}
      GOOGLE_API_KEY: ${GOOGLE_API_KEY:-}
      GEMINI_API_KEY: ${GEMINI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}

  weather-worker:
    <<: *service
    command: [worker, weather]
    environment:
      <<: [*environment, *places]
      ACCUWEATHER_API_KEY: ${ACCUWEATHER_API_KEY:-}
      TOOLBUS_ACCUWEATHER_URL: ${TOOLBUS_ACCUWEATHER_URL:-}
      TOOLBUS_OPEN_METEO_URL: ${TOOLBUS_OPEN_METEO_URL:-}

  attractions-worker:
    <<: *service
    command: [worker, attractions]
    environment:
      <<: [*environment, *places]

  itinerary-worker:
    <<: *service
    command: [worker, itinerary]

  orders-worker:
    <<: *service
    command: [worker, orders]
    # Imports run in this container.
    mem_limit: 2g
    environment:
      <<: *environment
      TOOLBUS_SHOP_TIMEZONE: ${TOOLBUS_SHOP_TIMEZONE:-}
      TOOLBUS_RETURN_POLICY: ${TOOLBUS_RETURN_POLICY:-}

volumes:
  nats:
  jaeger:
  prometheus:
