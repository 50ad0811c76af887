"""A replay through every service, in one process."""

import asyncio
import logging
import socket
from pathlib import Path

from rich.console import Console

from plyodds.console import progress
from plyodds.watch import Watch
from plyodds.wiring import Wiring, run_until_stopped, settled
from plyodds_common.bus_memory import MemoryBus
from plyodds_common.errors import UnreachableError
from plyodds_common.event_file import EventFile
from plyodds_common.health import listen
from plyodds_common.ratings_model import shipped_ratings
from plyodds_common.settings import Settings
from plyodds_common.store import MemoryStore
from plyodds_ingest.replay import Script
from plyodds_ingest.service import Ingest

log = logging.getLogger(__name__)

_USUAL_PORT = 8400


def run_embedded(
    script: Script,
    speed: float | None,
    file: EventFile,
    books: Path | None,
    settings: Settings,
    serve: bool,
    port: int | None,
) -> None:
    """When serving, it goes on after the round until it is stopped."""
    bus = MemoryBus()
    wiring = Wiring(bus, MemoryStore(), settings)
    listener = _listener(settings.host, port) if serve else None
    services = [
        wiring.market(file, books),
        wiring.dashboard(settings.data),
        wiring.pricer(),
        wiring.engine(),
    ]
    if script.no_title_odds:
        log.warning("Games are priced, but there are no title odds: %s", script.no_title_odds)
    else:
        services.append(wiring.simulator())
        _compile_simulator()
    source = Ingest(bus, wiring.store, script, speed)
    watch = Watch(bus, source)
    services += [source, watch]
    if listener:
        log.info("Serving /metrics and /healthz at http://%s:%d", *listener.getsockname()[:2])

    async def until_done() -> None:
        await settled(bus, services)
        await watch.finish()
        Console(markup=False, highlight=False).print(watch.view())
        log.info("Done. Read it back with: plyodds export prices --data %s", settings.data)
        if listener:
            log.info("Still serving; press Ctrl-C to stop")
            await asyncio.Event().wait()

    run_until_stopped(wiring.run(services, listener, until_done))


def _listener(host: str, port: int | None) -> socket.socket:
    try:
        return listen(host, _USUAL_PORT if port is None else port)
    except UnreachableError:
        if port is not None:
            raise
        return listen(host, 0)


def _compile_simulator() -> None:
    """Before the round starts, so that it does not run on without odds."""
    from plyodds_simulator.jobs import warm_up

    log.info("Starting the simulator; the first time, it takes about 20 s to compile")
    with progress("Starting the simulator"):
        warm_up(shipped_ratings().model)
