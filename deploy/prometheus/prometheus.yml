global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: quarry
    scheme: https
    # quarryd writes both files into its --monitor-dir.
    authorization:
      credentials_file: /var/lib/quarry-shared/token
    tls_config:
      ca_file: /var/lib/quarry-shared/ca.pem
      server_name: quarryd
    static_configs:
      - targets: ["quarryd:9464"]
