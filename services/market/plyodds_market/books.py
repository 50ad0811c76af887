"""Order books, kept from snapshots and changes."""

from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from plyodds_common.events import Level
from plyodds_market.recording import Frame, Recording
from plyodds_market.wire import WireBook

_SAME_ROUND = timedelta(hours=12)


@dataclass
class OrderBook:
    asset: str
    bids: dict[Decimal, Decimal]
    asks: dict[Decimal, Decimal]
    changed_at: datetime

    def levels(self, bids: bool) -> tuple[Level, ...]:
        """One side, best first."""
        side = sorted((self.bids if bids else self.asks).items(), reverse=bids)
        return tuple(Level(price=price, size=size) for price, size in side)


class BookPlayer:
    """Plays a recording against the event's clock, so that no book is seen before its time."""

    def __init__(self, recording: Recording, start: datetime) -> None:
        self.books: dict[str, OrderBook] = {}  # by outcome
        self._outcomes = recording.outcomes
        times = [datetime.fromtimestamp(ms / 1000, UTC) for ms, _ in recording.frames]
        # A recording from another day, or with no times, is taken to begin with the round.
        self.shifted = times[0] > start + _SAME_ROUND or times[-1] < start - _SAME_ROUND
        shift = start - times[0] if self.shifted else timedelta()
        frames = (frame for _, frame in recording.frames)
        self._to_come = deque((at + shift, frame) for at, frame in zip(times, frames, strict=True))

    def advance(self, now: datetime) -> set[str]:
        """Return the outcomes whose books have changed."""
        changed: set[str] = set()
        while self._to_come and self._to_come[0][0] <= now:
            changed |= self._apply(*self._to_come.popleft())
        return changed

    def _apply(self, at: datetime, frame: Frame) -> set[str]:
        if isinstance(frame, WireBook):
            if frame.asset_id not in self._outcomes:
                return set()
            bids, asks = (
                {x.price: x.size for x in side if x.size} for side in (frame.bids, frame.asks)
            )
            self.books[self._outcomes[frame.asset_id]] = OrderBook(frame.asset_id, bids, asks, at)
            return {self._outcomes[frame.asset_id]}
        changed = set()
        for change in frame.price_changes:
            outcome = self._outcomes.get(change.asset_id, "")
            # A change that comes before any snapshot says nothing of the other levels.
            if book := self.books.get(outcome):
                side = book.bids if change.side == "BUY" else book.asks
                side[change.price] = change.size
                if not change.size:
                    del side[change.price]
                book.changed_at = at
                changed.add(outcome)
        return changed
