"""The dashboard's Prometheus metrics."""

from prometheus_client import Gauge, Histogram

VIEWERS = Gauge("plyodds_dashboard_viewers", "Open live connections")
RENDERS = Histogram(
    "plyodds_dashboard_render_seconds",
    "Time taken to work out an answer that was not at hand",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1),
)
