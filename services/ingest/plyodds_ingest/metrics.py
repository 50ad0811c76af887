"""The ingest service's own Prometheus metrics."""

from prometheus_client import Counter, Gauge

REPAIRS = Counter("plyodds_repairs", "Games that needed a repair", ["kind"])
REQUESTS = Counter("plyodds_source_requests", "Requests to a source", ["source", "status"])
FAULTS = Counter("plyodds_source_faults", "Replies that could not be had or read", ["source"])
FEED_ALIVE = Gauge("plyodds_feed_alive", "1 while the feed is known to be current")
FEED_DELAY = Gauge("plyodds_feed_delay_seconds", "The broadcast's declared delay")
STREAMS = Gauge("plyodds_lichess_streams", "Lichess streams that are open")
BUDGET_LEFT = Gauge("plyodds_chess_results_budget", "Chess-Results requests left for the day")
