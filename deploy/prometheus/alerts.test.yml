# promtool test rules deploy/prometheus/alerts.test.yml
# A case without `exp_alerts` expects that nothing fires.

rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: a service is down when its replicas have left DNS, do not answer, or never started
    interval: 1m
    input_series:
      - { series: 'prometheus_sd_discovered_targets{name="scrape", config="left"}', values: 1x4 0x5 }
      - { series: 'up{job="left", instance="a"}', values: 1x4 stale }
      - { series: 'prometheus_sd_discovered_targets{name="scrape", config="silent"}', values: 1x10 }
      - { series: 'up{job="silent", instance="a"}', values: 1x4 0x5 }
      - { series: 'prometheus_sd_discovered_targets{name="scrape", config="unstarted"}', values: 0x10 }
      - { series: 'prometheus_sd_discovered_targets{name="scrape", config="one-of-two"}', values: 2x10 }
      - { series: 'up{job="one-of-two", instance="a"}', values: 1x10 }
      - { series: 'up{job="one-of-two", instance="b"}', values: 0x10 }
      - { series: 'prometheus_sd_discovered_targets{name="notify", config="config-0"}', values: 0x10 }
    alert_rule_test:
      - { alertname: ToolbusServiceDown, eval_time: 0m }
      - alertname: ToolbusServiceDown
        eval_time: 5m
        exp_alerts:
          - &unstarted
            exp_labels: { job: unstarted, severity: critical }
            exp_annotations:
              summary: No replica of unstarted answers.
              description: It has stopped, or never started. Look at its containers and their logs.
      - alertname: ToolbusServiceDown
        eval_time: 6m
        exp_alerts:
          - *unstarted
          - exp_labels: { job: left, severity: critical }
            exp_annotations:
              summary: No replica of left answers.
              description: It has stopped, or never started. Look at its containers and their logs.
          - exp_labels: { job: silent, severity: critical }
            exp_annotations:
              summary: No replica of silent answers.
              description: It has stopped, or never started. Look at its containers and their logs.

  - name: runs are failing when many do and they are a large share of those that ended
    interval: 1m
    input_series:
      - { series: 'toolbus_runs_total{assistant="broken", status="failed", instance="a"}', values: 0+1x15 15x15 }
      - { series: 'toolbus_runs_total{assistant="broken", status="done", instance="b"}', values: 0+2x30 }
      - { series: 'toolbus_runs_total{assistant="broken", status="awaiting_approval"}', values: 0+9x30 }
      - { series: 'toolbus_runs_total{assistant="busy", status="failed"}', values: 0+1x30 }
      - { series: 'toolbus_runs_total{assistant="busy", status="done"}', values: 0+9x30 }
      - { series: 'toolbus_runs_total{assistant="quiet", status="failed"}', values: 0x8 1x21 }
    alert_rule_test:
      - alertname: ToolbusRunsFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { assistant: broken, severity: critical }
            exp_annotations:
              summary: More than a fifth of the runs of broken fail.
              description: At least three failed in 10 minutes. Look at their traces.
      - { alertname: ToolbusRunsFailing, eval_time: 30m }

  - name: runs are waiting when their waits stay long
    interval: 1m
    input_series:
      # Every wait is short for 20 minutes, and then half are.
      - { series: 'toolbus_run_queue_wait_seconds_bucket{le="10"}', values: 0+10x20 205+5x19 }
      - { series: 'toolbus_run_queue_wait_seconds_bucket{le="60"}', values: 0+10x40 }
      - { series: 'toolbus_run_queue_wait_seconds_bucket{le="+Inf"}', values: 0+10x40 }
    alert_rule_test:
      - { alertname: ToolbusRunsWaiting, eval_time: 20m }
      - { alertname: ToolbusRunsWaiting, eval_time: 26m }
      - alertname: ToolbusRunsWaiting
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: More than a tenth of runs wait over 10 s for an orchestrator.
              description: Add orchestrators, or raise TOOLBUS_MEMORY_BUDGET.

  - name: the queue is stuck when it holds runs and none leaves it
    interval: 30s
    input_series:
      # Ten minutes each: empty and idle, deep but moving, and still.
      - { series: 'toolbus_run_queue_depth{instance="a"}', values: 0x20 4x39 }
      - { series: 'toolbus_run_queue_depth{instance="b"}', values: 0x20 4x39 }
      - { series: 'toolbus_run_queue_wait_seconds_count{instance="a"}', values: 0x20 1+1x19 20x19 }
      - { series: 'toolbus_run_queue_wait_seconds_count{instance="b"}', values: 0x60 }
    alert_rule_test:
      - { alertname: ToolbusQueueStuck, eval_time: 10m }
      - { alertname: ToolbusQueueStuck, eval_time: 20m }
      - alertname: ToolbusQueueStuck
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: "Runs are queued, and no orchestrator takes one."
              description: None was taken in two minutes. Look at the orchestrator's /readyz.

  - name: a tool is failing when many of its calls do, and not by their callers' fault
    interval: 1m
    input_series:
      - { series: 'toolbus_client_calls_total{tool="get_weather"}', values: 0+4x15 }
      - { series: 'toolbus_client_errors_total{tool="get_weather", code="upstream_bad_key"}', values: 0+2x15 }
      - { series: 'toolbus_client_calls_total{tool="lookup_order"}', values: 0+4x15 }
      - { series: 'toolbus_client_errors_total{tool="lookup_order", code="order_not_found"}', values: 0+4x15 }
      - { series: 'toolbus_client_calls_total{tool="busy"}', values: 0+10x15 }
      - { series: 'toolbus_client_errors_total{tool="busy", code="timeout"}', values: 0+1x15 }
      - { series: 'toolbus_client_calls_total{tool="quiet"}', values: 0x8 1x6 }
      - { series: 'toolbus_client_errors_total{tool="quiet", code="timeout"}', values: 0x8 1x6 }
      # Its first calls all fail within one scrape, so neither series is ever zero.
      - { series: 'toolbus_client_calls_total{tool="new"}', values: _x10 20x15 }
      - { series: 'toolbus_client_errors_total{tool="new", code="tool_failed"}', values: _x10 20x15 }
    alert_rule_test:
      - alertname: ToolbusToolFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: { tool: get_weather, severity: warning }
            exp_annotations:
              summary: More than a fifth of the calls to get_weather fail.
              description: At least three failed in 10 minutes, and not by a caller's fault. Look at their codes.
          - exp_labels: { tool: new, severity: warning }
            exp_annotations:
              summary: More than a fifth of the calls to new fail.
              description: At least three failed in 10 minutes, and not by a caller's fault. Look at their codes.
      - { alertname: ToolbusToolFailing, eval_time: 25m }

  - name: a budget is spent when little of it comes back or requests queue for it, and not after one burst
    interval: 1m
    input_series:
      - { series: 'toolbus_upstream_budget_limit{upstream="spent"}', values: 10x20 }
      - { series: 'toolbus_upstream_budget_remaining{upstream="spent"}', values: 0x8 4 0x5 4 0x3 }
      - { series: 'toolbus_upstream_budget_limit{upstream="burst"}', values: 10x20 }
      - { series: 'toolbus_upstream_budget_remaining{upstream="burst"}', values: 10x12 0x7 }
      - { series: 'toolbus_upstream_budget_limit{upstream="half-used"}', values: 10x20 }
      - { series: 'toolbus_upstream_budget_remaining{upstream="half-used"}', values: 5x20 }
      - { series: 'toolbus_upstream_budget_limit{upstream="backlog"}', values: 150x20 }
      - { series: 'toolbus_upstream_budget_remaining{upstream="backlog"}', values: 120x20 }
      - { series: 'toolbus_upstream_budget_limit{upstream="keeping-up"}', values: 150x20 }
      - { series: 'toolbus_upstream_budget_remaining{upstream="keeping-up"}', values: 146x20 }
    alert_rule_test:
      - { alertname: ToolbusUpstreamBudgetSpent, eval_time: 9m }
      - alertname: ToolbusUpstreamBudgetSpent
        eval_time: 20m
        exp_alerts:
          - exp_labels: { upstream: spent, severity: warning }
            exp_annotations:
              summary: The request budget for spent stays spent.
              description: On average 65% of a small budget is spent, or requests wait 6 s for one of 150 or more. More replicas do not help.
          - exp_labels: { upstream: backlog, severity: warning }
            exp_annotations:
              summary: The request budget for backlog stays spent.
              description: On average 65% of a small budget is spent, or requests wait 6 s for one of 150 or more. More replicas do not help.

  - name: work is refused when a service keeps lacking room, and not for one moment or a key's own limit
    interval: 15s
    input_series:
      - { series: 'toolbus_refusals_total{job="orchestrator", cause="storage_full"}', values: 0+1x60 }
      - { series: 'toolbus_refusals_total{job="mcp-bridge", cause="overloaded"}', values: 1x8 20 40 60 80 90x46 }
      - { series: 'toolbus_refusals_total{job="mcp-bridge", cause="rate_limited"}', values: 0+9x60 }
    alert_rule_test:
      - { alertname: ToolbusRefusingWork, eval_time: 5m }
      - alertname: ToolbusRefusingWork
        eval_time: 7m30s
        exp_alerts:
          - exp_labels: { job: orchestrator, cause: storage_full, severity: critical }
            exp_annotations:
              summary: orchestrator keeps refusing requests as storage_full.
              description: It lacks memory (overloaded), or NATS lacks disk (storage_full).
