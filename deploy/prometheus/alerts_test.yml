# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a busy, healthy server raises nothing, even while players are awaited for an hour
    interval: 1m
    input_series:
      - {series: 'up{job="quarry"}', values: 1x20 0 1x40}
      - {series: 'quarry_sessions{state="waiting"}', values: 3x60}
      - {series: quarry_env_steps_total, values: 500x60}
      - {series: quarry_longest_stall_seconds, values: 0x30 30 0x30}
      - {series: quarry_save_failures_total, values: 2x60}
      - {series: quarry_missed_deadlines_total, values: 0+1x60}
      - {series: quarry_disk_free_bytes, values: 5000000000x60}
      - {series: quarry_stored_bytes, values: 80x60}
      - {series: quarry_stored_limit_bytes, values: 100x60}
      - {series: quarry_certificate_expiry_timestamp_seconds, values: 2000000x60}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[1h])
        eval_time: 1h
        exp_samples: []

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="quarry"}', values: 1x4 0x10}
      - {series: quarry_longest_stall_seconds, values: 0+60x15}
      - {series: quarry_save_failures_total, values: 0x8 1x6}
      - {series: quarry_missed_deadlines_total, values: 0+60x15}
      - {series: 'quarry_disk_free_bytes{instance="full-disk"}', values: 500000000x15}
      - {series: 'quarry_stored_bytes{instance="full-quota"}', values: 95x15}
      - {series: 'quarry_stored_limit_bytes{instance="full-quota"}', values: 100x15}
      - {series: quarry_certificate_expiry_timestamp_seconds, values: 1000000x15}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="QuarryDown"}', value: 1}
          - {labels: '{alertname="QuarrySessionStalled"}', value: 1}
          - {labels: '{alertname="QuarrySavesFailing"}', value: 1}
          - {labels: '{alertname="QuarryDeadlinesMissed"}', value: 1}
          - {labels: '{alertname="QuarryDiskLow"}', value: 2}
          - {labels: '{alertname="QuarryCertificateExpiring"}', value: 1}

  - name: a server that has gone from service discovery is down
    interval: 1m
    input_series:
      - {series: 'up{job="quarry"}', values: 1x2 stale}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples:
          - {labels: '{alertname="QuarryDown"}', value: 1}
