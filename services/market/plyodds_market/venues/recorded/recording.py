"""What a file says of the venues, gathered message by message."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from plyodds_market.model.contracts import Listing
from plyodds_market.model.state import News
from plyodds_market.model.updates import Update, assets_of


@dataclass(frozen=True)
class Recording:
    """What a file says of the venues, and when each thing happened."""

    listings: tuple[Listing, ...]  # as they first stood
    news: list[tuple[datetime, News]]  # in order of time


class Recorder:
    """Listings and updates, in the order of a file. One with no time has that of the last."""

    def __init__(self) -> None:
        self.listings: dict[str, Listing] = {}
        self._news: list[tuple[int, News]] = []  # at times in epoch ms, or 0 if there is none
        self._now = 0
        self._latest: dict[str, int] = {}  # by asset

    @property
    def timed(self) -> bool:
        return any(ms for ms, _ in self._news)

    def add_listing(self, listing: Listing) -> None:
        """It may have been saved afterwards, and a replay must not learn from it."""
        contracts = (
            replace(c, open=bool(c.asset) and c.active, payout=None) for c in listing.contracts
        )
        listing = replace(listing, contracts=tuple(contracts))
        if listing.slug in self.listings:
            self._news.append((self._now, listing))
        else:
            self.listings[listing.slug] = listing

    def add_at(self, ms: int, update: Update) -> None:
        self._news.append((ms, update))

    def add_next(self, update: Update) -> None:
        assets = assets_of(update)
        # A snapshot bears the time of its last change, so it can seem older than a delta before it.
        earlier = (self._latest.get(asset, 0) for asset in assets)
        self._now = max(update.venue_time or self._now, *earlier, 0)
        self._latest |= dict.fromkeys(assets, self._now)
        self._news.append((self._now, update))

    def recording(self) -> Recording:
        start = min((ms for ms, _ in self._news if ms), default=0)
        timed = ((datetime.fromtimestamp((ms or start) / 1000, UTC), n) for ms, n in self._news)
        return Recording(tuple(self.listings.values()), sorted(timed, key=lambda each: each[0]))
