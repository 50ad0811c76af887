"""The pricer's Prometheus metrics. Their names are an interface."""

from prometheus_client import Counter, Gauge

FEED_AGE = Gauge("plyodds_feed_age_seconds", "Time since a source last said that it was alive")
BOARDS = Gauge("plyodds_boards", "Running games, by the tier of their current price", ["tier"])
EVENT_BOARDS = Gauge("plyodds_event_boards", "Its running games", ["event"])
PRICES = Counter("plyodds_prices", "Prices published", ["tier"])
