"""An event's source and market in a deployment, from the options that name it."""

from pathlib import Path

from plyodds.runtime import sources
from plyodds.runtime.wiring import Wiring
from plyodds_common.messages import EventOptions
from plyodds_common.runtime.service import Service


def plan_of(given: EventOptions) -> sources.PastRound | sources.RunningEvent:
    """One that names a broadcast is followed live, unless a round is given."""
    path = Path(given.source)
    if _is_live(given):
        return sources.running_event(path, given.preset)
    lists = _path(given.ratings), _path(given.birth_years)
    return sources.past_round(path, given.round, given.speed, given.tables, *lists, given.preset)


def source_of(wiring: Wiring, given: EventOptions) -> Service:
    return plan_of(given).source(wiring.bus, wiring.store)


def market_of(wiring: Wiring, given: EventOptions) -> Service:
    path, books = Path(given.source), _path(given.books)
    if _is_live(given):
        running = sources.running_event(path, given.preset)
        return wiring.market(running.file, books, True, running.event)
    file, replayed = sources.replayed_event(path, given.round, given.preset)
    return wiring.market(file, books, False, replayed)


def _is_live(given: EventOptions) -> bool:
    return given.round is None and sources.names_a_broadcast(Path(given.source))


def _path(text: str | None) -> Path | None:
    return Path(text) if text else None
