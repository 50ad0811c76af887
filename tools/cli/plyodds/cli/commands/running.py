"""Commands that run services: demo, replay, live, serve, service and topics."""

import asyncio
import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.options import DEFAULT_SPEED, read_speed
from plyodds_common.errors import InputError
from plyodds_common.settings import Settings, load_settings

log = logging.getLogger(__name__)

Serve = Annotated[bool, Option(help="Serve the dashboard, and go on when play is over.")]
Fresh = Annotated[
    bool, Option("--fresh", help="Start again, and keep the earlier run beside the new one.")
]


class ServiceName(StrEnum):
    """A service that can run as its own process."""

    INGEST = "ingest"
    ENGINE = "engine"
    PRICER = "pricer"
    SIMULATOR = "simulator"
    MARKET = "market"
    DASHBOARD = "dashboard"


_FIRST_SERVICE_PORT = 8401


def demo(
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    serve: Serve = True,
    port: options.Port = None,
    data: options.Data = None,
    fresh: Fresh = False,
) -> None:
    """Run the last round of a synthetic Olympiad through everything."""
    from plyodds.runtime.wiring import DEMO

    replay(DEMO, number, speed, tables, books, serve, port, data, fresh=fresh)


def replay(
    event: Annotated[
        Path, Argument(metavar="EVENT|PGN|URL", help="An event, any PGN, or a Lichess broadcast.")
    ],
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    serve: Serve = True,
    port: options.Port = None,
    data: options.Data = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    preset: options.Preset = None,
    fresh: Fresh = False,
) -> None:
    """Run a past round through everything, as it was played, or go on with it."""
    from plyodds.runtime.embedded import run_embedded
    from plyodds.runtime.sources import past_round

    replay_speed, settings = read_speed(speed), _settings(data)
    plan = past_round(event, number, replay_speed, tables, ratings, birth_years, preset)
    run_embedded(plan, books, settings, serve, port, resume=not fresh)


def live(
    event: Annotated[
        Path, Argument(metavar="EVENT|URL", help="An event file, or a Lichess broadcast.")
    ],
    serve: Serve = True,
    port: options.Port = None,
    data: options.Data = None,
    preset: options.Preset = None,
    fresh: Fresh = False,
) -> None:
    """Follow a running event, from round to round."""
    from plyodds.runtime.embedded import run_embedded
    from plyodds.runtime.sources import running_event

    settings = _settings(data)
    run_embedded(running_event(event, preset), None, settings, serve, port, resume=not fresh)


def serve(data: options.Data = None, port: options.Port = None) -> None:
    """Show a saved journal in the dashboard, computing nothing."""
    from plyodds.runtime.serving import listen_for_pages, serve_journal

    settings = _settings(data)
    serve_journal(settings, listen_for_pages(settings.host, port))


def service(
    name: ServiceName,
    event: Annotated[
        Path | None,
        Argument(
            help="For ingest and market. One that names a broadcast is followed live, "
            "unless --round is given. Default: the demo."
        ),
    ] = None,
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    port: options.Port = None,
    data: options.Data = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    preset: options.Preset = None,
    added_only: Annotated[
        bool, Option("--added-only", help="No demo: only the events of `plyodds event add`.")
    ] = False,
) -> None:
    """Run one service on the Kafka at PLYODDS_KAFKA and the Redis at PLYODDS_REDIS."""
    from plyodds.runtime.wiring import DEMO, Wiring, run_until_stopped
    from plyodds_common.runtime.health import listen
    from plyodds_common.runtime.service import Service

    takes_events = name in (ServiceName.INGEST, ServiceName.MARKET)
    if (event or added_only) and not takes_events:
        raise InputError(f"the {name} service takes no event: it serves whatever ingest publishes")
    if event and added_only:
        raise InputError("give an event or --added-only, but not both")
    settings = _settings(data)
    wiring = Wiring.deployed(settings)
    usual_port = _FIRST_SERVICE_PORT + list(ServiceName).index(name)
    listener = listen(settings.host, usual_port if port is None else port)
    built: list[Service]
    match name:
        case ServiceName.INGEST | ServiceName.MARKET:
            from plyodds.runtime.deployed import market_of, source_of
            from plyodds.runtime.event_host import EventHost

            build = source_of if name == ServiceName.INGEST else market_of
            built = [EventHost(wiring, name, build)]
            given = number, speed, tables, books, ratings, birth_years, preset
            if name == ServiceName.MARKET and not (event or added_only):
                built.append(wiring.default_market(books))
            elif not added_only:
                built.append(build(wiring, options.event_options(event or DEMO, *given)))
        case ServiceName.ENGINE:
            built = [wiring.engine()]
        case ServiceName.PRICER:
            built = [wiring.pricer()]
        case ServiceName.SIMULATOR:
            built = [wiring.simulator()]
        case ServiceName.DASHBOARD:
            built = [wiring.dashboard(settings.data)]

    async def announce() -> None:
        log.info("%s is up, at http://%s:%d", name, *listener.getsockname()[:2])
        await Service().run()

    run_until_stopped(wiring.run(built, listener, announce))


def topics() -> None:
    """Create the Kafka topics that are missing, with their partitions and retention."""
    from plyodds_common.bus.kafka_admin import create_topics

    created = asyncio.run(create_topics(load_settings()))
    log.info("Topics created: %s", ", ".join(created) or "none were missing")


COMMANDS = (demo, replay, live, serve, service, topics)


def _settings(data: Path | None) -> Settings:
    settings = load_settings()
    return settings.model_copy(update={"data": data}) if data else settings
