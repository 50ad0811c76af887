"""Prometheus metrics. Their names are an interface, and their labels are bounded."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60)

PUBLISHED = Counter("plyodds_messages_published", "Messages published", ["topic"])
CONSUMED = Counter("plyodds_messages_consumed", "Messages handled", ["group", "topic"])
DEAD_LETTERS = Counter("plyodds_dead_letters", "Messages set aside", ["group", "topic"])
LATENCY = Histogram(
    "plyodds_latency_seconds",
    "From the source seeing a change to a message about it being published",
    ["topic"],
    buckets=_SECONDS,
)
STAGE = Histogram(
    "plyodds_stage_seconds",
    "From a message being made to a group having handled it",
    ["group", "topic"],
    buckets=_SECONDS,
)
LAG = Gauge("plyodds_consumer_lag", "Messages that wait to be handled", ["group"])
STUCK = Gauge("plyodds_consumer_stuck_seconds", "Time with work to do and no progress", ["group"])
FEED_AGE = Gauge("plyodds_feed_age_seconds", "Time since a source last said that it was alive")
ENGINE_BACKLOG = Gauge("plyodds_engine_backlog", "Positions waiting for a probe")
ENGINE_RESTARTS = Counter("plyodds_engine_restarts", "Engine processes replaced after a fault")
BOARDS = Gauge("plyodds_boards", "Running games, by the tier of their current price", ["tier"])
PRICES = Counter("plyodds_prices", "Prices published", ["tier"])
SIMULATIONS = Histogram("plyodds_simulation_seconds", "Duration of a fresh simulation")
EFFECTIVE_RUNS = Gauge("plyodds_effective_runs", "Effective size of the latest forecast")
RULES_AGREEMENT = Gauge(
    "plyodds_rules_agreement",
    "Share of the latest published pairings or ranks that we match",
    ["of"],
)
WITHHELD = Counter("plyodds_signals_withheld", "Signals withheld", ["reason"])
