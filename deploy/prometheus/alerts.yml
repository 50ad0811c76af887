groups:
  - name: plyodds
    rules:
      - alert: ServiceDown
        # A container that has stopped leaves DNS, so it is absent rather than down.
        expr: >
          max by (service) (max_over_time(up{job="plyodds"}[1h]))
          unless max by (service) (up{job="plyodds"}) == 1
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.service }} does not answer"}
      - alert: ConsumerStuck
        expr: max by (group) (plyodds_consumer_stuck_seconds) > 60
        labels: {severity: page}
        annotations: {summary: "{{ $labels.group }} has work to do and is not doing it"}
      - alert: FeedStale
        expr: plyodds_feed_age_seconds{service="pricer"} > 60
        labels: {severity: page}
        annotations: {summary: "The broadcast is not known to be alive"}
      - alert: EventFeedDown
        expr: plyodds_event_feed_alive == 0
        for: 2m
        labels: {severity: page}
        annotations: {summary: "The broadcast of {{ $labels.event }} is not known to be alive"}
      - alert: ConsumerBehind
        expr: sum by (group) (plyodds_consumer_lag) > 1000
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.group }} is over 1,000 messages behind"}
      - alert: PricesSlow
        expr: >
          histogram_quantile(0.99,
          sum by (le) (rate(plyodds_latency_seconds_bucket{topic="prices"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Moves take over a second to price; add engine workers"}
      - alert: BooksStale
        expr: plyodds_book_age_seconds > 60
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "An order book cannot be confirmed"}
      - alert: VenueSilent
        expr: plyodds_venue_connected == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "No books are arriving from {{ $labels.venue }}"}
      - alert: EnginesRestarting
        expr: sum(increase(plyodds_engine_restarts_total[10m])) > 3
        labels: {severity: warning}
        annotations: {summary: "Engine processes keep failing"}
      - alert: FewEffectiveRuns
        expr: 0 < plyodds_effective_runs < 500
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Title odds are too noisy to trade on"}
      - alert: DeadLetters
        expr: >
          sum(plyodds_dead_letters_total)
          > (sum(plyodds_dead_letters_total offset 10m) or vector(0))
        labels: {severity: warning}
        annotations: {summary: "Messages were set aside; see plyodds export dead-letters"}
      - alert: RulesDisagree
        expr: plyodds_rules_agreement < 0.9
        labels: {severity: warning}
        annotations: {summary: "Published {{ $labels.of }} differ from ours"}
