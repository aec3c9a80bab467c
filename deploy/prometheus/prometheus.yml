# Prometheus for Compose's `metrics` profile. Add a job for each service that you add, and an Alertmanager to be notified.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# Docker's DNS answers a service's name with the address of each running replica, so this follows `--scale` and needs
# no Docker socket. The final dot keeps the host's search domains from being tried when there is none.
scrape_configs:
  - job_name: mcp-bridge
    dns_sd_configs: [{ names: [mcp-bridge.], type: A, port: 8700, refresh_interval: 15s }]
  - job_name: orchestrator
    dns_sd_configs: [{ names: [orchestrator.], type: A, port: 8701, refresh_interval: 15s }]
  - job_name: weather-worker
    dns_sd_configs: [{ names: [weather-worker.], type: A, port: 8700, refresh_interval: 15s }]
  - job_name: attractions-worker
    dns_sd_configs: [{ names: [attractions-worker.], type: A, port: 8700, refresh_interval: 15s }]
  - job_name: itinerary-worker
    dns_sd_configs: [{ names: [itinerary-worker.], type: A, port: 8700, refresh_interval: 15s }]
  - job_name: orders-worker
    dns_sd_configs: [{ names: [orders-worker.], type: A, port: 8700, refresh_interval: 15s }]

  # What Jaeger derives from spans, for its Monitor tab, which needs about a minute of traffic. There, choose the span
  # kind Internal for the agent's steps, Client for the model, Server for the bridge and Consumer for a worker.
  - job_name: jaeger
    static_configs: [{ targets: ["jaeger:8889"] }]

  # ToolbusServiceDown learns from this which jobs there are.
  - job_name: prometheus
    static_configs: [{ targets: ["127.0.0.1:9090"] }]
