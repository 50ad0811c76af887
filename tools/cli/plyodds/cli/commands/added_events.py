"""The commands under `event`, which change what a running deployment follows."""

import asyncio
import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from typer import Argument

from plyodds.cli import options
from plyodds.cli.options import DEFAULT_SPEED
from plyodds.cli.output import Format, print_rows
from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError
from plyodds_common.messages import AddedEvent, topics
from plyodds_common.settings import load_settings

log = logging.getLogger(__name__)


def add(
    event: Annotated[
        Path, Argument(help="One that names a broadcast is followed live, unless --round is given.")
    ],
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    preset: options.Preset = None,
) -> None:
    """Have the running ingest and market services take on an event, and print its id."""
    from plyodds.runtime.deployed import plan_of
    from plyodds.runtime.sources import PastRound
    from plyodds_market.settings import market_settings
    from plyodds_market.venues.recorded.file import read_recording

    given = options.event_options(event, number, speed, tables, books, ratings, birth_years, preset)
    plan, now = plan_of(given), datetime.now(UTC)
    if books:  # so that a bad file is refused here, and not in a service's log
        read_recording(books, market_settings())
    origin = plan.script.origin if isinstance(plan, PastRound) else "live"
    _publish(
        AddedEvent(event=plan.event, origin=origin, event_time=now, observed_at=now, options=given)
    )
    print(plan.event)


def remove(event: Annotated[str, Argument(help="Its id, as `event list` gives it.")]) -> None:
    """Stop following an added event. Its journal stays."""
    running = {name: entry for name, entry in _listed().items() if not entry.ended}
    if event not in running:
        raise InputError(f"no added event is running as {event!r}{suggestion(event, running)}")
    _publish(running[event].ended_at(datetime.now(UTC)))
    log.info("Removed %s", event)


def list_events(form: options.FormatOption = Format.TABLE) -> None:
    """The events that have been added, and whether each has ended."""
    rows = [
        (name, "ended" if entry.ended else "running", entry.origin, entry.options.source)
        for name, entry in _listed().items()
    ]
    print_rows(["event", "state", "origin", "source"], sorted(rows), form)


def _listed() -> dict[str, AddedEvent]:
    from plyodds_common.bus.kafka_admin import create_topics, read_latest

    asyncio.run(create_topics(settings := load_settings()))
    return asyncio.run(read_latest(settings, topics.EVENTS))


def _publish(entry: AddedEvent) -> None:
    from plyodds_common.bus.kafka import publish_once

    asyncio.run(publish_once(load_settings(), topics.EVENTS, entry))
