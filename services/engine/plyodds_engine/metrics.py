"""The engine's Prometheus metrics. Their names are an interface."""

from prometheus_client import Counter, Gauge

BACKLOG = Gauge("plyodds_engine_backlog", "Positions waiting for a probe")
RESTARTS = Counter("plyodds_engine_restarts", "Engine processes replaced after a fault")
