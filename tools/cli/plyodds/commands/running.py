"""Commands that run services: demo, replay and service."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from plyodds import options
from plyodds.options import DEFAULT_SPEED, read_speed
from plyodds_common.errors import InputError
from plyodds_common.event_file import EventFile
from plyodds_common.settings import Settings, load_settings

if TYPE_CHECKING:
    from plyodds_ingest.replay import Script

log = logging.getLogger(__name__)

Serve = Annotated[bool, Option(help="Serve /metrics and /healthz, and go on after the round.")]


class ServiceName(StrEnum):
    INGEST = "ingest"
    ENGINE = "engine"
    PRICER = "pricer"
    SIMULATOR = "simulator"
    MARKET = "market"
    DASHBOARD = "dashboard"


_FIRST_SERVICE_PORT = 8401
_DEMO_EVENT = "demo-synthetic"


def demo(
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    serve: Serve = True,
    port: options.Port = None,
    data: options.Data = None,
) -> None:
    """Run the last round of a synthetic Olympiad through everything."""
    from plyodds.wiring import DEMO

    replay(DEMO, number, speed, tables, books, serve, port, data)


def replay(
    event: Annotated[Path, Argument(metavar="EVENT|PGN", help="An event, or any PGN file.")],
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    serve: Serve = True,
    port: options.Port = None,
    data: options.Data = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
) -> None:
    """Run a past round through everything, as it was played."""
    from plyodds.embedded import run_embedded

    pace, settings = read_speed(speed), _settings(data)
    script, file = _script(event, number, tables, ratings, birth_years)
    run_embedded(script, pace, file, books, settings, serve, port)


def service(
    name: ServiceName,
    event: Annotated[
        Path | None, Argument(help="For ingest and market. Default: the demo.")
    ] = None,
    number: options.RoundNumber = None,
    speed: options.Speed = DEFAULT_SPEED,
    tables: options.Tables = None,
    books: options.Books = None,
    port: options.Port = None,
    data: options.Data = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
) -> None:
    """Run one service on the Kafka at PLYODDS_KAFKA and the Redis at PLYODDS_REDIS."""
    from plyodds.wiring import DEMO, Wiring, run_until_stopped
    from plyodds_common.bus_kafka import KafkaBus
    from plyodds_common.health import listen
    from plyodds_common.service import Service
    from plyodds_common.store_redis import RedisStore
    from plyodds_ingest.event import event_file
    from plyodds_ingest.service import Ingest

    if event and name not in (ServiceName.INGEST, ServiceName.MARKET):
        raise InputError(f"the {name} service takes no event: it serves whatever ingest publishes")
    settings = _settings(data)
    wiring = Wiring(KafkaBus(settings.kafka), RedisStore(settings.redis), settings)
    usual_port = _FIRST_SERVICE_PORT + list(ServiceName).index(name)
    listener = listen(settings.host, usual_port if port is None else port)
    built: Service
    match name:
        case ServiceName.INGEST:
            pace = read_speed(speed)
            script, _ = _script(event or DEMO, number, tables, ratings, birth_years)
            built = Ingest(wiring.bus, wiring.store, script, pace)
        case ServiceName.ENGINE:
            built = wiring.engine()
        case ServiceName.PRICER:
            built = wiring.pricer()
        case ServiceName.SIMULATOR:
            built = wiring.simulator()
        case ServiceName.MARKET:
            only_for = None if books or event else _DEMO_EVENT
            built = wiring.market(event_file(event or DEMO), books, only_for=only_for)
        case ServiceName.DASHBOARD:
            built = wiring.dashboard(settings.data)

    async def announce() -> None:
        log.info("%s is up, with /metrics and /healthz on %s:%d", name, *listener.getsockname()[:2])
        await Service().run()

    run_until_stopped(wiring.run([built], listener, announce))


COMMANDS = (demo, replay, service)


def _settings(data: Path | None) -> Settings:
    settings = load_settings()
    return settings.model_copy(update={"data": data}) if data else settings


def _script(
    path: Path,
    number: int | None,
    tables: int | None,
    ratings: Path | None,
    birth_years: Path | None,
) -> tuple["Script", EventFile]:
    from plyodds_ingest.event import load_event
    from plyodds_ingest.replay import write_script

    event = load_event(path, ratings, birth_years)
    return write_script(event, number, tables), event.file
