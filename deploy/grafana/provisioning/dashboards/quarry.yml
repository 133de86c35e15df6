apiVersion: 1
providers:
  - name: Quarry
    type: file
    options: {path: /etc/grafana/dashboards}
