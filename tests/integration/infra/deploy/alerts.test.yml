# Unit tests of the alert rules, for `promtool test rules`. Workers a and b belong to one factory.
rule_files:
  - ../../../../infra/deploy/prometheus/alerts.yml
evaluation_interval: 1m

tests:
  - name: a healthy factory with a large seed backlog fires no alert
    interval: 1m
    input_series:
      - { series: 'funicular_ready{job="f",instance="a"}', values: 0x5 1x60 }
      - { series: 'funicular_stage_state{job="f",instance="a",stage="seeds",state="held"}', values: 1x60 }
      - { series: 'funicular_stage_state{job="f",instance="a",stage="solve",state="stalled"}', values: 0x20 1 0x40 }
      - { series: 'funicular_ordered_rows{job="f",instance="a"}', values: 0+10x60 }
      - { series: 'funicular_rows{job="f",instance="a",agent="reduce"}', values: 0+10x60 }
      - { series: 'funicular_rejects{job="f",instance="a",reason="duplicate"}', values: 0+30x60 }
      - { series: 'funicular_dead_letters{job="f",instance="a"}', values: 0x60 }
      - { series: 'funicular_limit_used_ratio{job="f",instance="a",limit="rows"}', values: 0.95x60 }
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 60m
        exp_samples: []

  - name: a stage alert fires once, even if several workers report it
    interval: 1m
    input_series:
      - { series: 'funicular_stage_state{job="f",instance="a",stage="solve",state="stalled"}', values: 1x10 }
      - { series: 'funicular_stage_state{job="f",instance="b",stage="solve",state="stalled"}', values: 1x10 }
      - { series: 'funicular_stage_state{job="f",instance="a",stage="sink",state="unattended"}', values: 1x10 }
      - { series: 'funicular_dead_letters{job="f",instance="a"}', values: 3x10 }
      - { series: 'funicular_dead_letters{job="f",instance="b"}', values: 3x10 }
    alert_rule_test:
      - alertname: FunicularStageStalled
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: f, stage: solve, severity: critical }
            exp_annotations:
              summary: solve has pending events and makes no progress. Check its workers' logs and its model server.
      - alertname: FunicularStageUnattended
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: f, stage: sink, severity: critical }
            exp_annotations:
              summary: sink has pending events and no worker. Start one.
      - alertname: FunicularDeadLetters
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: f, severity: warning }
            exp_annotations:
              summary: "Dead letters: 3. `funicular status` shows their errors, and `funicular retry` replays them."

  - name: a server outage fires at the first evaluation, and clears on recovery
    interval: 1m
    input_series:
      - series: 'funicular_model_server_up{job="f",instance="a",stage="solve",role="student",server="s",error=""}'
        values: 1 1 stale _ 1
      - series: 'funicular_model_server_up{job="f",instance="a",stage="solve",role="student",server="s",error="502"}'
        values: _ _ 0 0 stale
    alert_rule_test:
      - alertname: FunicularModelServerDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { job: f, stage: solve, role: student, server: s, error: "502", severity: critical }
            exp_annotations:
              summary: "solve cannot use the student's server s: 502"
      - { alertname: FunicularModelServerDown, eval_time: 1m, exp_alerts: [] }
      - { alertname: FunicularModelServerDown, eval_time: 4m, exp_alerts: [] }

  - name: the stopped alert fires only after the last worker stops
    interval: 1m
    input_series:
      - { series: 'funicular_ready{job="f",instance="a"}', values: 1x5 stale }
      - { series: 'funicular_ready{job="f",instance="b"}', values: 0x20 stale }
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 18m
        exp_samples:
          - { labels: '{alertname="FunicularWorkerNotReady",instance="b"}', value: 1 }
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="FunicularStopped"}', value: 1 }

  - name: a teacher that spends the budget only on rejects fires three alerts
    interval: 1m
    input_series:
      - { series: 'funicular_ordered_rows{job="f",instance="a"}', values: 0x60 }
      - { series: 'funicular_rejects{job="f",instance="a",reason="malformed"}', values: 0+20x60 }
      - { series: 'funicular_limit_used_ratio{job="f",instance="a",limit="cost"}', values: 0.5+0.01x45 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 45m
        exp_samples:
          - { labels: '{alertname="FunicularNoNewRows"}', value: 1 }
          - { labels: '{alertname="FunicularMostlyRejects"}', value: 1 }
          - { labels: '{alertname="FunicularBudgetNearlySpent"}', value: 1 }
