# Alerts about tidecast itself. Those about your series come from its alerts topic or through Alertmanager.
groups:
  - name: tidecast
    rules:
      - alert: TidecastDown
        expr: up{job=~"tidecast.*"} == 0 or absent(up{job=~"tidecast.*"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: An instance cannot be scraped. Any others in its group take over its partitions.

      - alert: TidecastOwnsNothing
        expr: sum by (job, stream) (tidecast_partitions) == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No instance reads {{ $labels.stream }}. Check that the brokers can be reached and the topic exists.

      - alert: TidecastPartitionStopped
        expr: tidecast_partitions{state="stopped"} > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A partition of {{ $labels.stream }} needs an operator. The page and the log say why.

      - alert: TidecastPartitionNotRunning
        expr: sum without (state) (tidecast_partitions{state=~"stalled|restoring"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A partition of {{ $labels.stream }} is still stalled or restoring. The page says which.

      - alert: TidecastFallingBehind
        # More than five minutes of work is waiting, and it is not shrinking.
        expr: |
          tidecast_lag_records > 300 * rate(tidecast_records_total[5m])
          and deriv(tidecast_lag_records[10m]) >= 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Forecasts of {{ $labels.stream }} are falling behind. Add cores or instances, or raise `every`.

      - alert: TidecastUnreadableRecords
        expr: rate(tidecast_dead_letters_total[10m]) > 0.05 * rate(tidecast_records_total[10m])
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the records of {{ $labels.stream }} cannot be read. Run `tidecast check`.

      - alert: TidecastDroppingReadings
        # Not counting what the configuration asks to leave out.
        expr: |
          rate(tidecast_dropped_total{reason!~"excluded|empty|closed"}[10m])
          > ignoring (reason) group_left 0.1 * rate(tidecast_readings_total[10m])
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Over 10% of the readings of {{ $labels.stream }} are dropped as {{ $labels.reason }}.

      - alert: TidecastLostRecords
        expr: |
          increase(tidecast_dropped_total{reason="expired"}[1h]) > 0
          or (tidecast_dropped_total{reason="expired"} > 0 unless tidecast_dropped_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: Kafka deleted records of {{ $labels.stream }} before they were read. Raise the topic's retention.

      - alert: TidecastDamagedSnapshots
        # The second line catches a restore that ended before the first scrape.
        expr: |
          increase(tidecast_damaged_snapshots_total[1h]) > 0
          or (tidecast_damaged_snapshots_total > 0 unless tidecast_damaged_snapshots_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: Series of {{ $labels.stream }} lost their history to damaged snapshots. The log names them.

      - alert: TidecastCannotNotify
        expr: sum without (outcome) (rate(tidecast_alertmanager_alerts_total{outcome=~"failed|dropped"}[10m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Incidents are not reaching Alertmanager. They are still in the alerts topic.

      - alert: TidecastBandsTooNarrow
        expr: |
          sum by (job, stream) (increase(tidecast_in_band_readings_total[1h]))
          / (sum by (job, stream) (increase(tidecast_scored_readings_total[1h])) > 1000) < 0.65
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The 80% band holds under 65% of the readings of {{ $labels.stream }}. Try `tidecast adapt`.

      - alert: TidecastWorseThanNaive
        expr: |
          sum by (job, stream) (increase(tidecast_model_loss_total[1h]))
          / (sum by (job, stream) (increase(tidecast_naive_loss_total[1h])) > 100) > 1.25
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: On {{ $labels.stream }}, repeating the last reading beats the model. Try `tidecast backtest`.
