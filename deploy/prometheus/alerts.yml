# Each rule has cases in alerts.test.yml. After a change, run `promtool test rules deploy/prometheus/alerts.test.yml`
# and `docker compose restart prometheus`.

groups:
  - name: toolbus
    rules:
      # `up == 0` would miss it: when the last replica stops, its name leaves DNS and the job has no `up` at all.
      - alert: ToolbusServiceDown
        expr: |
          group by (job) (label_replace(prometheus_sd_discovered_targets{name="scrape"}, "job", "$1", "config", "(.+)"))
          unless on (job) up == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No replica of {{ $labels.job }} answers."
          description: It has stopped, or never started. Look at its containers and their logs.

      - alert: ToolbusRunsFailing
        expr: |
          (sum by (assistant) (increase(toolbus_runs_total{status="failed"}[10m])) >= 3)
            / sum by (assistant) (increase(toolbus_runs_total{status=~"done|failed"}[10m])) > 0.2
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "More than a fifth of the runs of {{ $labels.assistant }} fail."
          description: At least three failed in 10 minutes. Look at their traces.

      - alert: ToolbusRunsWaiting
        expr: histogram_quantile(0.9, sum by (le) (rate(toolbus_run_queue_wait_seconds_bucket[5m]))) > 10
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: More than a tenth of runs wait over 10 s for an orchestrator.
          description: Add orchestrators, or raise TOOLBUS_MEMORY_BUDGET.

      # A wait is measured when it ends, so the rule above cannot see a queue that does not move.
      - alert: ToolbusQueueStuck
        expr: max(toolbus_run_queue_depth) > 0 unless sum(increase(toolbus_run_queue_wait_seconds_count[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Runs are queued, and no orchestrator takes one.
          description: None was taken in two minutes. Look at the orchestrator's /readyz.

      # The codes are those of a fault on this side or upstream, and none that a caller's mistake causes.
      # These series begin above zero, which `increase` would miss, so a new one counts whole.
      - alert: ToolbusToolFailing
        expr: |
          (
            sum by (tool) (
              (
                (toolbus_client_errors_total unless toolbus_client_errors_total offset 10m)
                or increase(toolbus_client_errors_total[10m])
              ) and toolbus_client_errors_total{
                code=~"upstream_.+|timeout|unavailable|outcome_unknown|overloaded|conflict|tool_failed|invalid_result"
              }
            ) >= 3
          ) / sum by (tool) (
            (toolbus_client_calls_total unless toolbus_client_calls_total offset 10m)
            or increase(toolbus_client_calls_total[10m])
          ) > 0.2
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "More than a fifth of the calls to {{ $labels.tool }} fail."
          description: At least three failed in 10 minutes, and not by a caller's fault. Look at their codes.

      # A small budget already turns requests away in its last third. One of 150 or more is spread evenly, and falls only
      # by the requests that wait for their turn: at 0.9 they wait six seconds.
      - alert: ToolbusUpstreamBudgetSpent
        expr: |
          avg by (upstream) (avg_over_time(toolbus_upstream_budget_remaining[5m]) / toolbus_upstream_budget_limit) < 0.35
          or
          avg by (upstream) (avg_over_time(toolbus_upstream_budget_remaining[5m]) / (toolbus_upstream_budget_limit >= 150)) < 0.9
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The request budget for {{ $labels.upstream }} stays spent."
          description: On average 65% of a small budget is spent, or requests wait 6 s for one of 150 or more. More replicas do not help.

      - alert: ToolbusRefusingWork
        expr: sum by (job, cause) (increase(toolbus_refusals_total{cause=~"overloaded|storage_full"}[2m])) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.job }} keeps refusing requests as {{ $labels.cause }}."
          description: It lacks memory (overloaded), or NATS lacks disk (storage_full).
