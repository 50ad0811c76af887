"""One book, pieced together from two kinds of reply."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from plyodds_market.model.updates import BookSnapshot


@dataclass
class PolledBook:
    """A market's best levels, which every poll gives, and its depth, which takes a request each."""

    best: BookSnapshot
    best_since: datetime  # when the polls first gave these
    polled_at: datetime
    depth: BookSnapshot | None = None
    depth_at: datetime | None = None

    def take_best(self, best: BookSnapshot, asked_at: datetime) -> None:
        if best != self.best:
            self.best, self.best_since = best, asked_at
        self.polled_at = asked_at

    @property
    def agrees(self) -> bool:
        """Whether the depth has the best levels that the last poll gave."""
        depth = self.depth
        return depth is not None and (self.best.bids, self.best.asks) == (
            dict(sorted(depth.bids.items())[-1:]),
            dict(sorted(depth.asks.items())[:1]),
        )

    def current(self, keep: timedelta) -> tuple[BookSnapshot, datetime]:
        """The book by the later news, and when that was asked for. Depth is let go after `keep`."""
        best, depth, depth_at = self.best, self.depth, self.depth_at
        if depth is None or depth_at is None or self.polled_at - depth_at > keep:
            return best, self.polled_at
        if depth_at >= self.best_since and not self.agrees:  # the polls may lag, in a cache
            return replace(depth, tick=best.tick), depth_at
        bids = {p: size for p, size in depth.bids.items() if p < min(best.bids, default=0)}
        asks = {p: size for p, size in depth.asks.items() if p > max(best.asks, default=1)}
        whole = replace(best, bids={**bids, **best.bids}, asks={**asks, **best.asks})
        return whole, max(self.polled_at, depth_at)
