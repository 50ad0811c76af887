# For `promtool test rules`: every alert is quiet at first, and fires once its fault has lasted.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="plyodds",service="market"}', values: 1x9 stale}
      - {series: 'up{job="plyodds",service="engine"}', values: 1x40}
      - {series: 'plyodds_consumer_stuck_seconds{group="a"}', values: 0x9 0+60x30}
      - {series: 'plyodds_feed_age_seconds{service="pricer"}', values: 1x9 0+60x30}
      - {series: 'plyodds_event_feed_alive{event="a"}', values: 1x9 0x30}
      - {series: 'plyodds_consumer_lag{group="a"}', values: 5x9 2000x30}
      - {series: 'plyodds_latency_seconds_bucket{topic="prices",le="1"}', values: 0+100x9 900x30}
      - {series: 'plyodds_latency_seconds_bucket{topic="prices",le="5"}', values: 0+100x40}
      - {series: 'plyodds_latency_seconds_bucket{topic="prices",le="+Inf"}', values: 0+100x40}
      - {series: plyodds_book_age_seconds, values: 9x9 0+60x30}
      - {series: 'plyodds_venue_connected{venue="kalshi"}', values: 1x9 0x30}
      - {series: plyodds_engine_restarts_total, values: 0x9 0+1x30}
      - {series: plyodds_effective_runs, values: 0x9 100x30}
      - {series: plyodds_dead_letters_total, values: _x25 1x15}
      - {series: 'plyodds_rules_agreement{of="ranks"}', values: 1x9 0.5x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: "{}", value: 12}]
