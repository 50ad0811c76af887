"""From an EVENT or an address to the source that publishes it."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic_core import to_json

from plyodds_common.bus.base import Bus
from plyodds_common.chess.names import slug
from plyodds_common.errors import InputError
from plyodds_common.store.base import Store
from plyodds_common.tournament.event_file import EventFile
from plyodds_ingest.event.downloads import broadcast_file
from plyodds_ingest.event.loader import load_event
from plyodds_ingest.event.locate import address_in, event_file, own_name
from plyodds_ingest.lichess.wire import read_address
from plyodds_ingest.live.service import LiveSource
from plyodds_ingest.replay.script import GameStep, Script, replay_id, write_script
from plyodds_ingest.replay.service import ReplaySource
from plyodds_ingest.settings import source_settings
from plyodds_ingest.source import Source


@dataclass(frozen=True)
class PastRound:
    """A finished round that is ready to replay."""

    script: Script
    file: EventFile
    speed: float | None

    @property
    def event(self) -> str:
        return self.script.event

    def source(self, bus: Bus, store: Store) -> Source:
        return ReplaySource(bus, store, self.script, self.speed)

    def digest(self, books: Path | None, model: object) -> str:
        """A name for what is replayed, whatever its speed or the files' paths."""
        script, books = self.script, books or self.file.books
        moves = [step for step in script.steps if isinstance(step, GameStep)]
        games = {step.past.game: step.past for step in moves}
        recorded = hashlib.sha256(books.read_bytes()).hexdigest() if books else None
        times = [step.at for step in script.steps]
        return _digest(replace(script, steps=()), games, times, recorded, model)


@dataclass(frozen=True)
class RunningEvent:
    """A live event that is ready to follow."""

    path: Path | None  # of its event file, which may be edited while it runs
    file: EventFile
    event: str

    def source(self, bus: Bus, store: Store) -> Source:
        return LiveSource(bus, store, self.event, self.path, self.file, source_settings())

    def digest(self, books: Path | None, model: object) -> str:
        """It stays the same when the event file is edited, as that may be done while it runs."""
        return _digest(self.event, model)


def _digest(*inputs: object) -> str:
    return hashlib.sha256(to_json(inputs)).hexdigest()[:16]


def past_round(
    path: Path,
    number: int | None,
    speed: float | None,
    tables: int | None,
    ratings: Path | None,
    birth_years: Path | None,
    preset: str | None = None,
) -> PastRound:
    event = load_event(path, ratings, birth_years, replayed=number or "last", preset=preset)
    return PastRound(write_script(event, event.named_round, tables), event.file, speed)


def replayed_event(
    path: Path, number: int | None, preset: str | None = None
) -> tuple[EventFile, str]:
    """An event's file, and the id under which ingest replays it."""
    file = EventFile() if address_in(path) else event_file(path, preset)
    if file.id:
        return file, replay_id(file.id, file)
    event = load_event(path, replayed=number or "last", preset=preset)
    return event.file, replay_id(event.id, event.file)


def names_a_broadcast(path: Path) -> bool:
    return bool(address_in(path) or event_file(path).lichess)


def running_event(path: Path, preset: str | None = None) -> RunningEvent:
    address = address_in(path)
    file = broadcast_file([address], preset)[0] if address else event_file(path, preset)
    if not file.lichess:
        raise InputError(
            f"{path} names no broadcast: set `lichess` in an event file, which `plyodds init` "
            "writes. For a past round, use `plyodds replay`"
        )
    for each in file.lichess:
        read_address(each)
    event = file.id or slug(file.name or own_name(path)) or "event"
    return RunningEvent(None if address else path, file, event + "-synthetic" * file.synthetic)
