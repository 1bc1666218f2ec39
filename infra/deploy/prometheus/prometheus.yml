global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  # Use one job per factory: the rules and the dashboard identify a factory by its job label.
  - job_name: funicular
    dns_sd_configs:
      - names: [steering, worker]
        type: A
        port: 9464
