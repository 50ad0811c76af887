"""The simulator's Prometheus metrics. Their names are an interface."""

from functools import partial

from prometheus_client import Counter, Gauge, Histogram

from plyodds_common.metrics import EventGauge

SIMULATIONS = Histogram("plyodds_simulation_seconds", "Duration of a fresh simulation")
EFFECTIVE_RUNS = EventGauge(
    Gauge("plyodds_event_effective_runs", "Effective size of its latest forecast", ["event"]),
    Gauge("plyodds_effective_runs", "The least effective size of any event's latest forecast"),
    partial(min, default=0),
)
CPU = Counter("plyodds_event_simulation_cpu_seconds", "CPU time spent on its runs", ["event"])
RULES_AGREEMENT = Gauge(
    "plyodds_rules_agreement",
    "Share of the latest published pairings or ranks that we match",
    ["of"],
)
