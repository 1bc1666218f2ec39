apiVersion: 1
providers:
  - name: Funicular
    type: file
    options:
      path: /etc/grafana/dashboards
