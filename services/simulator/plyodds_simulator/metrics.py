"""The simulator's Prometheus metrics. Their names are an interface."""

from prometheus_client import Gauge, Histogram

SIMULATIONS = Histogram("plyodds_simulation_seconds", "Duration of a fresh simulation")
EFFECTIVE_RUNS = Gauge("plyodds_effective_runs", "Effective size of the latest forecast")
RULES_AGREEMENT = Gauge(
    "plyodds_rules_agreement",
    "Share of the latest published pairings or ranks that we match",
    ["of"],
)
