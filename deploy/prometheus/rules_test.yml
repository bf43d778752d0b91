# promtool test rules deploy/prometheus/rules_test.yml
# Each case has a stream that must alert, called bad, beside look-alikes that must not.
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: an instance that is down, once a restart would be over
    interval: 1m
    input_series:
      - {series: 'up{job="tidecast", instance="bad"}', values: 0x10}
      - {series: 'up{job="tidecast", instance="restarted"}', values: 1x6 0x1 1}
    promql_expr_test:
      - {expr: &firing 'count by (alertname, stream, instance) (ALERTS{alertstate="firing"})', eval_time: 4m, exp_samples: []}
      - {expr: *firing, eval_time: 8m, exp_samples: [{labels: '{alertname="TidecastDown", instance="bad"}', value: 1}]}

  - name: no instance at all
    interval: 1m
    promql_expr_test:
      - {expr: *firing, eval_time: 6m, exp_samples: [{labels: '{alertname="TidecastDown"}', value: 1}]}

  - name: a stream that nobody owns, but not a spare instance
    interval: 1m
    input_series:
      - &up {series: 'up{job="tidecast"}', values: 1x200}
      - {series: 'tidecast_partitions{stream="bad", state="running"}', values: 0x20}
      - {series: 'tidecast_partitions{stream="good", state="running", instance="busy"}', values: 1x20}
      - {series: 'tidecast_partitions{stream="good", state="running", instance="spare"}', values: 0x20}
    promql_expr_test:
      - {expr: *firing, eval_time: 12m, exp_samples: [{labels: '{alertname="TidecastOwnsNothing", stream="bad"}', value: 1}]}

  - name: a stopped partition, with its text
    interval: 1m
    input_series:
      - {series: 'tidecast_partitions{stream="bad", state="stopped"}', values: 1x5}
      - {series: 'tidecast_partitions{stream="good", state="stopped"}', values: 0x5}
    alert_rule_test:
      - alertname: TidecastPartitionStopped
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, stream: bad, state: stopped}
            exp_annotations: {summary: A partition of bad needs an operator. The page and the log say why.}

  - name: a partition that goes between restoring and stalled, but not a restore that ends
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_partitions{stream="bad", state="restoring"}', values: 1x9 0x10}
      - {series: 'tidecast_partitions{stream="bad", state="stalled"}', values: 0x9 1x10}
      - {series: 'tidecast_partitions{stream="good", state="restoring"}', values: 1x9 0x10}
      - {series: 'tidecast_partitions{stream="good", state="running"}', values: 0x9 1x10}
    promql_expr_test:
      - {expr: *firing, eval_time: 18m, exp_samples: [{labels: '{alertname="TidecastPartitionNotRunning", stream="bad"}', value: 1}]}

  - name: a growing lag, but not a backlog being worked off, a small lag or an idle stream
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_lag_records{stream="bad"}', values: 40000+1000x30}
      - {series: 'tidecast_lag_records{stream="backlog"}', values: 900000-1000x30}
      - {series: 'tidecast_lag_records{stream="busy"}', values: 200+1x30}
      - {series: 'tidecast_lag_records{stream="idle"}', values: 0x30}
      - {series: 'tidecast_records_total{stream="bad"}', values: 0+6000x30}
      - {series: 'tidecast_records_total{stream="backlog"}', values: 0+6000x30}
      - {series: 'tidecast_records_total{stream="busy"}', values: 0+6000x30}
      - {series: 'tidecast_records_total{stream="idle"}', values: 0x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 25m, exp_samples: [{labels: '{alertname="TidecastFallingBehind", stream="bad"}', value: 1}]}

  - name: many unreadable records, but not a few
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_records_total{stream="bad"}', values: 0+100x30}
      - {series: 'tidecast_records_total{stream="good"}', values: 0+100x30}
      - {series: 'tidecast_dead_letters_total{stream="bad"}', values: 0+10x30}
      - {series: 'tidecast_dead_letters_total{stream="good"}', values: 0+1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 25m, exp_samples: [{labels: '{alertname="TidecastUnreadableRecords", stream="bad"}', value: 1}]}

  - name: many dropped readings, but not a few, nor those that a filter removes
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_readings_total{stream="bad"}', values: 0+100x40}
      - {series: 'tidecast_readings_total{stream="good"}', values: 0+100x40}
      - {series: 'tidecast_dropped_total{stream="bad", reason="late"}', values: 0+20x40}
      - {series: 'tidecast_dropped_total{stream="good", reason="late"}', values: 0+5x40}
      - {series: 'tidecast_dropped_total{stream="good", reason="excluded"}', values: 0+900x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 35m, exp_samples: [{labels: '{alertname="TidecastDroppingReadings", stream="bad"}', value: 1}]}

  - name: records that expired unread, but not late ones
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_dropped_total{stream="bad", reason="expired"}', values: 0x69 9x10}
      - {series: 'tidecast_dropped_total{stream="bad at start", reason="expired"}', values: 9x80}
      - {series: 'tidecast_dropped_total{stream="good", reason="late"}', values: 1+1x80}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="TidecastLostRecords", stream="bad at start"}', value: 1}]}
      - {expr: *firing, eval_time: 75m, exp_samples: [{labels: '{alertname="TidecastLostRecords", stream="bad"}', value: 1}]}

  - name: a damaged snapshot, found later or before the first scrape, for an hour
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_damaged_snapshots_total{stream="bad"}', values: 0x69 1x100}
      - {series: 'tidecast_damaged_snapshots_total{stream="bad at start"}', values: 1x170}
      - {series: 'tidecast_damaged_snapshots_total{stream="good"}', values: 0x170}
    promql_expr_test:
      - {expr: *firing, eval_time: 5m, exp_samples: [{labels: '{alertname="TidecastDamagedSnapshots", stream="bad at start"}', value: 1}]}
      - {expr: *firing, eval_time: 75m, exp_samples: [{labels: '{alertname="TidecastDamagedSnapshots", stream="bad"}', value: 1}]}
      - {expr: *firing, eval_time: 140m, exp_samples: []}

  - name: an Alertmanager that stays down, but not one failure
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_alertmanager_alerts_total{instance="bad", outcome="failed"}', values: 0+1x30}
      - {series: 'tidecast_alertmanager_alerts_total{instance="good", outcome="failed"}', values: 0x14 1x15}
      - {series: 'tidecast_alertmanager_alerts_total{instance="good", outcome="sent"}', values: 0+1x30}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: [{labels: '{alertname="TidecastCannotNotify", instance="bad"}', value: 1}]}

  - name: bands that miss, but not on a handful of readings
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_scored_readings_total{stream="bad"}', values: 0+100x100}
      - {series: 'tidecast_scored_readings_total{stream="good"}', values: 0+100x100}
      - {series: 'tidecast_scored_readings_total{stream="sparse"}', values: 0+2x100}
      - {series: 'tidecast_in_band_readings_total{stream="bad"}', values: 0+50x100}
      - {series: 'tidecast_in_band_readings_total{stream="good"}', values: 0+78x100}
      - {series: 'tidecast_in_band_readings_total{stream="sparse"}', values: 0+1x100}
    promql_expr_test:
      - {expr: *firing, eval_time: 90m, exp_samples: [{labels: '{alertname="TidecastBandsTooNarrow", stream="bad"}', value: 1}]}

  - name: a loss above naive, but not on a random walk or a constant
    interval: 1m
    input_series:
      - *up
      - {series: 'tidecast_model_loss_total{stream="bad"}', values: 0+45x100}
      - {series: 'tidecast_model_loss_total{stream="walk"}', values: 0+31x100}
      - {series: 'tidecast_model_loss_total{stream="constant"}', values: 0+1x100}
      - {series: 'tidecast_naive_loss_total{stream="bad"}', values: 0+30x100}
      - {series: 'tidecast_naive_loss_total{stream="walk"}', values: 0+30x100}
      - {series: 'tidecast_naive_loss_total{stream="constant"}', values: 0x100}
    promql_expr_test:
      - {expr: *firing, eval_time: 90m, exp_samples: [{labels: '{alertname="TidecastWorseThanNaive", stream="bad"}', value: 1}]}
