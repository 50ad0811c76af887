"""The market's Prometheus metrics. Their names are an interface, and their labels are bounded."""

from prometheus_client import Counter, Gauge, Histogram

from plyodds_common.metrics import EventGauge

CONNECTED = Gauge("plyodds_market_connected", "Whether every socket to Polymarket is open")
VENUE_CONNECTED = Gauge(
    "plyodds_venue_connected", "Whether a venue's books are arriving", ["venue"]
)
FRAMES = Counter("plyodds_market_frames", "Messages about books received on the socket")
RESYNCS = Counter("plyodds_market_resyncs", "Times that books were thrown away", ["reason"])
BOOK_AGE = Gauge(
    "plyodds_book_age_seconds", "Time since the stalest live book was known to be right"
)
UNMATCHED = EventGauge(
    Gauge("plyodds_event_unmatched", "Its contracts that get no signal", ["event"]),
    Gauge("plyodds_market_unmatched", "Contracts that get no signal"),
)
ACTIONABLE = EventGauge(
    Gauge("plyodds_event_signals_actionable", "Its signals that are actionable now", ["event"]),
    Gauge("plyodds_signals_actionable", "Signals that are actionable now"),
)
PLANS = Histogram("plyodds_portfolio_seconds", "Time taken to size the whole portfolio")
ALERTS = Counter("plyodds_alerts", "Alerts, by what became of them", ["fate"])
WITHHELD = Counter("plyodds_signals_withheld", "Signals withheld", ["reason"])
