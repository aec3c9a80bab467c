# Compose's deploy/jaeger.yaml, without the Monitor tab, which needs Prometheus.

receivers:
  otlp:
    protocols:
      http: { endpoint: "0.0.0.0:4318" }

processors:
  # Past this share of the container's limit, new spans are refused.
  memory_limiter: { check_interval: 1s, limit_percentage: 80, spike_limit_percentage: 10 }
  batch: {}

exporters:
  jaeger_storage_exporter: { trace_storage: disk }

extensions:
  jaeger_storage:
    backends:
      disk:
        badger:
          ephemeral: false
          directories: { keys: /data/jaeger, values: /data/jaeger }
          ttl: { spans: 168h }
  jaeger_query:
    storage: { traces: disk }
    http: { endpoint: "0.0.0.0:16686" }
    grpc: { endpoint: "127.0.0.1:16685" }
  healthcheckv2:
    use_v2: true
    http: { endpoint: "0.0.0.0:13133" }

service:
  extensions: [jaeger_storage, jaeger_query, healthcheckv2]
  pipelines:
    traces:
      receivers: [otlp]
      processors: [memory_limiter, batch]
      exporters: [jaeger_storage_exporter]
