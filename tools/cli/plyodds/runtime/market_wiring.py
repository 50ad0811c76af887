"""Choosing where the market service gets its books."""

from pathlib import Path

from plyodds_common.bus.base import Bus
from plyodds_common.runtime.service import Service
from plyodds_common.store.base import Store
from plyodds_common.tournament.event_file import EventFile
from plyodds_market.service import Market
from plyodds_market.settings import market_settings
from plyodds_market.venues.polymarket.feed import PolymarketFeed
from plyodds_market.venues.recorded.file import read_recording


def build_market(
    bus: Bus, store: Store, file: EventFile, books: Path | None, live: bool, only_for: str | None
) -> Service:
    """Polymarket is asked for nothing unless the event is live and its file names a market."""
    settings = market_settings()
    if live and file.polymarket and not books:
        source = PolymarketFeed(file.polymarket, settings)
        return Market(bus, store, source, settings, file.aliases, only_for or file.id)
    if path := books or (None if live else file.books):
        return Market(bus, store, read_recording(path, settings), settings, file.aliases, only_for)
    return Service()
