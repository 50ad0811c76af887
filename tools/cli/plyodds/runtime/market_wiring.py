"""Choosing where the market service gets its books."""

from functools import partial
from pathlib import Path

from plyodds.tasks.positions_table import read_positions
from plyodds_common.bus.base import Bus
from plyodds_common.runtime.service import Service
from plyodds_common.store.base import Store
from plyodds_common.tournament.event_file import EventFile
from plyodds_market.positions_file import PositionsFile
from plyodds_market.service import Market
from plyodds_market.settings import market_settings
from plyodds_market.venues.base import JoinedFeeds
from plyodds_market.venues.kalshi.feed import KalshiFeed
from plyodds_market.venues.polymarket.feed import PolymarketFeed
from plyodds_market.venues.recorded.file import read_recording


def build_market(
    bus: Bus,
    store: Store,
    file: EventFile,
    books: Path | None,
    live: bool,
    event: str | None,
    group: str = "market",
) -> Service:
    """`books` wins over the event file's. With no `event`, they serve every replay.

    A venue is asked for nothing unless the event is live and its file names a market there.
    """
    settings, path = market_settings(), books or (None if live else file.books)
    venues = (PolymarketFeed, file.polymarket), (KalshiFeed, file.kalshi)
    feeds = [partial(feed, named, settings) for feed, named in venues if live and named]
    if not (path or feeds):
        return Service()
    source = read_recording(path, settings) if path else JoinedFeeds(feeds)
    positions = PositionsFile(settings.positions, read_positions) if settings.positions else None
    return Market(bus, store, source, settings, file, event, group, positions)
