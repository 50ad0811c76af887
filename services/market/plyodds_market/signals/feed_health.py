"""Whether the pipeline's messages are reaching us in time."""

from datetime import UTC, datetime, timedelta

from plyodds_common.messages import Message, Status
from plyodds_market.settings import MarketSettings

_LATE = timedelta(seconds=5)  # for a message to arrive, or for the next heartbeat to be sent
_SETTLED = timedelta(seconds=2)  # without a late one, before a backlog counts as cleared


class FeedHealth:
    """The sources' heartbeats, judged by the wall clock.

    A replay at `--speed max` has no pace to keep, so it may run late, but not fall silent.
    """

    def __init__(self, settings: MarketSettings, live: bool) -> None:
        self.wall = self._last_sent = datetime.min.replace(tzinfo=UTC)
        self._patience, self._live = timedelta(seconds=settings.stale_feed_seconds), live
        self._statuses: dict[str, Status] = {}  # by source
        self._backlog_at: datetime | None = None
        self.trusted_until: datetime | None = None  # when the last heartbeat will be too old

    @property
    def statuses(self) -> list[Status]:
        return list(self._statuses.values())

    @property
    def paced(self) -> bool:
        return all(status.paced for status in self._statuses.values())

    @property
    def delay(self) -> float:
        return max((status.delay_seconds for status in self._statuses.values()), default=0)

    @property
    def doubt(self) -> str | None:
        until, expected = self.trusted_until, self._live or bool(self._statuses)
        silent = expected and (until is None or self.wall >= until)
        if silent or not all(status.alive for status in self._statuses.values()):
            return "stale_feed"
        if self.paced and self._backlog_at and self.wall - self._backlog_at < _SETTLED:
            return "stale_model"
        return None

    def has_waited(self, since: datetime | None, seconds: float) -> bool:
        now = self.wall if self.paced else self._last_sent
        return since is not None and (now - since).total_seconds() > seconds

    def note_delivery(self, message: Message, wall: datetime) -> None:
        """A message that comes long after it was sent may have newer ones behind it."""
        self._last_sent = max(self._last_sent, message.produced_at)
        if wall - message.produced_at > _LATE:
            self._backlog_at = wall
        # A heartbeat from the store says nothing of what is reaching us, so only these count.
        if isinstance(message, Status) or not self.paced:
            paced = isinstance(message, Status) and message.paced
            until = (message.produced_at if paced else wall) + self._patience
            self.trusted_until = max(until, self.trusted_until or until)

    def take(self, status: Status) -> None:
        known = self._statuses.get(status.source)
        if known is None or known.produced_at <= status.produced_at:
            self._statuses[status.source] = status
        if known and status.produced_at - known.produced_at > _LATE:
            self._backlog_at = status.produced_at  # the source has moves to catch up on
