groups:
  - name: quarry
    rules:
      - alert: QuarryDown
        expr: up{job="quarry"} == 0 or absent(up{job="quarry"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Quarry cannot be scraped. Look at the server's log.

      # The gauge is 0 for a session that is paused, finished or waiting for a player.
      - alert: QuarrySessionStalled
        expr: quarry_longest_stall_seconds > 120
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A session has work and makes no step. quarry_session_stalled_seconds names it.

      - alert: QuarrySavesFailing
        expr: increase(quarry_save_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: Checkpoints cannot be written, so a crash would lose progress. Look at the disk.

      - alert: QuarryDeadlinesMissed
        expr: rate(quarry_missed_deadlines_total[2m]) > 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Remote players keep missing step deadlines. The live page shows which seats.

      - alert: QuarryDiskLow
        expr: quarry_disk_free_bytes < 2^30 or quarry_stored_bytes / quarry_stored_limit_bytes > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The disk has under 1 GiB free, or checkpoints fill over 90% of --max-disk.

      - alert: QuarryCertificateExpiring
        expr: quarry_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        labels: {severity: warning}
        annotations:
          summary: The TLS certificate expires within 14 days.
