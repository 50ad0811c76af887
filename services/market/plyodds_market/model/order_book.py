"""One order book, kept from snapshots and changes."""

from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Self

from plyodds_market.model.updates import BookSnapshot, LevelChange

Ladder = list[tuple[float, float]]  # prices and sizes, best first


@dataclass
class OrderBook:
    """A contract's bids and asks. Levels are keyed by `Decimal`, so that 0.7 and 0.70 are one."""

    bids: dict[Decimal, Decimal]
    asks: dict[Decimal, Decimal]
    changed_at: datetime
    confirmed_at: datetime  # when it was last known to be right; a quiet book can be
    snapshot_time: int = 0  # the venue's times of its snapshot, and of its latest change
    venue_time: int = 0
    tick: Decimal | None = None
    in_sync: bool = True
    assumed: bool = False
    _level_times: dict[tuple[str, Decimal], int] = field(default_factory=dict)
    _ladders: tuple[Ladder, Ladder] | None = None

    @classmethod
    def of(cls, snapshot: BookSnapshot, at: datetime) -> Self:
        bids, asks = (
            {price: size for price, size in side.items() if size}
            for side in (snapshot.bids, snapshot.asks)
        )
        time = snapshot.venue_time
        return cls(bids, asks, at, at, time, time, snapshot.tick, assumed=snapshot.assumed)

    @property
    def ladders(self) -> tuple[Ladder, Ladder]:
        """Bids and asks."""
        if self._ladders is None:
            self._ladders = _ladder(self.bids, falling=True), _ladder(self.asks, falling=False)
        return self._ladders

    def change(self, change: LevelChange, venue_time: int) -> bool:
        """Apply it, unless the snapshot or a later change has already had the last word."""
        level = change.side, change.price
        if 0 < venue_time < self._level_times.get(level, self.snapshot_time):
            return False
        if venue_time:
            self._level_times[level] = venue_time
        self.venue_time = max(self.venue_time, venue_time)
        side = self.bids if change.side == "bid" else self.asks
        if change.size:
            side[change.price] = change.size
        else:
            side.pop(change.price, None)
        self._ladders = None
        return True

    def has_top(self, bid: Decimal | None, ask: Decimal | None) -> bool:
        """None is no claim. An empty side may be given as 0 or as 1."""
        best = max(self.bids, default=None), min(self.asks, default=None)
        return all(
            theirs is None or theirs == ours or (ours is None and theirs in (0, 1))
            for theirs, ours in zip((bid, ask), best, strict=True)
        )

    def same_levels(self, other: Self) -> bool:
        return self.bids == other.bids and self.asks == other.asks


def _ladder(side: dict[Decimal, Decimal], falling: bool) -> Ladder:
    return sorted(((float(price), float(size)) for price, size in side.items()), reverse=falling)
