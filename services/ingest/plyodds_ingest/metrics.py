"""The ingest service's own Prometheus metrics."""

from functools import partial

from prometheus_client import Counter, Gauge

from plyodds_common.metrics import EventGauge

REPAIRS = Counter("plyodds_repairs", "Games that needed a repair", ["kind"])
REQUESTS = Counter("plyodds_source_requests", "Requests to a source", ["source", "status"])
FAULTS = Counter("plyodds_source_faults", "Replies that could not be had or read", ["source"])
FEED_ALIVE = EventGauge(
    Gauge("plyodds_event_feed_alive", "1 while its feed is known to be current", ["event"]),
    Gauge("plyodds_feed_alive", "1 while every feed is known to be current"),
    partial(min, default=1),
)
FEED_DELAY = EventGauge(
    Gauge("plyodds_event_feed_delay_seconds", "Its broadcast's declared delay", ["event"]),
    Gauge("plyodds_feed_delay_seconds", "The longest delay that a broadcast declares"),
    partial(max, default=0),
)
STREAMS = Gauge("plyodds_lichess_streams", "Lichess streams that are open")
BUDGET_LEFT = Gauge("plyodds_chess_results_budget", "Chess-Results requests left for the day")
