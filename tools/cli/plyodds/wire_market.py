"""Choosing where the market service gets its books."""

from pathlib import Path

from plyodds_common.bus import Bus
from plyodds_common.event_file import EventFile
from plyodds_common.service import Service
from plyodds_common.store import Store
from plyodds_market.recording import read_recording
from plyodds_market.service import Market


def build_market(
    bus: Bus, store: Store, file: EventFile, books: Path | None, live: bool, only_for: str | None
) -> Service:
    path = books or file.books
    recording = read_recording(path) if path else None
    return Market(bus, store, lambda event: recording if only_for in (None, event) else None)
