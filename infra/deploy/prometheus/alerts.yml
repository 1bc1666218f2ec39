# Every worker reports the whole factory's lag and totals, so the rules aggregate them with max, not sum.
groups:
  - name: funicular
    rules:
      - record: job:funicular_rows:sum
        expr: max by (job) (sum by (job, instance) (funicular_rows))
      - record: job:funicular_rejects:sum
        expr: max by (job) (sum by (job, instance) (funicular_rejects)) or 0 * max by (job) (funicular_ordered_rows)

      # No `for`: the worker has already waited for monitoring.server_down_s.
      - alert: FunicularModelServerDown
        expr: min by (job, stage, role, server, error) (funicular_model_server_up) == 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.stage }} cannot use the {{ $labels.role }}'s server {{ $labels.server }}: {{ $labels.error }}"

      - alert: FunicularStageStalled
        expr: max by (job, stage) (funicular_stage_state{state="stalled"}) == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.stage }} has pending events and makes no progress. Check its workers' logs and its model server."

      - alert: FunicularStageUnattended
        expr: max by (job, stage) (funicular_stage_state{state="unattended"}) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.stage }} has pending events and no worker. Start one."

      - alert: FunicularStopped
        expr: count by (job) (max_over_time(funicular_ready[6h])) unless count by (job) (funicular_ready)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No worker responds. If the run failed, `funicular status` shows the error.

      - alert: FunicularWorkerNotReady
        expr: funicular_ready == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is not ready. Its /readyz endpoint shows the reason."

      - alert: FunicularNoNewRows
        expr: max by (job) (funicular_ordered_rows) == max by (job) (funicular_ordered_rows offset 30m)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: No new row has matched the [order] settings for 30 minutes. Add seeds, or relax those settings.

      - alert: FunicularMostlyRejects
        expr: >
          delta(job:funicular_rejects:sum[30m]) > 100
          unless delta(job:funicular_rejects:sum[30m]) <= 4 * delta(job:funicular_rows:sum[30m])
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 80% of problems are rejected. `funicular status` shows the reasons.

      - alert: FunicularDeadLetters
        expr: max by (job) (funicular_dead_letters) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Dead letters: {{ $value }}. `funicular status` shows their errors, and `funicular retry` replays them."

      - alert: FunicularBudgetNearlySpent
        expr: max by (job, limit) (funicular_limit_used_ratio{limit=~"tokens|cost"}) > 0.9
        labels: { severity: info }
        annotations:
          summary: "Over 90% of the limit on {{ $labels.limit }} is spent."
