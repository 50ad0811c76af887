"""The bus's Prometheus metrics. Their names are an interface, and their labels are bounded."""

from collections.abc import Callable, Iterable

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


class EventGauge:
    """A figure that each event has, under an `event` label, and one that sums them up."""

    def __init__(
        self, each: Gauge, whole: Gauge, sum_up: Callable[[Iterable[float]], float] = sum
    ) -> None:
        self.each, self.whole, self._values = each, whole, dict[str, float]()
        whole.set_function(lambda: sum_up(self._values.values()))

    def set(self, event: str, value: float) -> None:
        self._values[event] = value
        self.each.labels(event).set(value)

    def remove(self, event: str) -> None:
        if self._values.pop(event, None) is not None:
            self.each.remove(event)
