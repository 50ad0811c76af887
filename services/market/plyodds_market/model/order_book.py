"""One order book, kept from snapshots and changes."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Self

from plyodds_market.venues.polymarket.wire import LevelChange, Snapshot

Ladder = list[tuple[float, float]]  # prices and sizes, best first


@dataclass
class OrderBook:
    """Levels are keyed by `Decimal`, so that 0.7 and 0.70 are one."""

    bids: dict[Decimal, Decimal]
    asks: dict[Decimal, Decimal]
    changed_at: datetime
    confirmed_at: datetime  # when it was last known to be right; a quiet book can be
    venue_time: int = 0  # Polymarket's own, in epoch ms: only to put its messages in order
    tick: Decimal | None = None
    in_sync: bool = True
    assumed: bool = False
    _ladders: tuple[Ladder, Ladder] | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, at: datetime) -> Self:
        bids, asks = (
            {level.price: level.size for level in side if level.size}
            for side in (snapshot.bids, snapshot.asks)
        )
        return cls(bids, asks, at, at, snapshot.timestamp or 0, snapshot.tick_size)

    @property
    def ladders(self) -> tuple[Ladder, Ladder]:
        """Bids and asks."""
        if self._ladders is None:
            self._ladders = _ladder(self.bids, falling=True), _ladder(self.asks, falling=False)
        return self._ladders

    def change(self, change: LevelChange) -> None:
        side = self.bids if change.side == "BUY" else self.asks
        if change.size:
            side[change.price] = change.size
        else:
            side.pop(change.price, None)
        self._ladders = None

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
