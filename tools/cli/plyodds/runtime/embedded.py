"""An event through every service, in one process."""

import asyncio
import logging
import socket
from pathlib import Path

from rich.console import Console

from plyodds.cli.console import progress
from plyodds.cli.live_table import LiveTable
from plyodds.runtime.sources import PastRound, RunningEvent
from plyodds.runtime.wiring import Wiring, run_until_stopped, settled
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import UnreachableError
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.runtime.health import listen
from plyodds_common.settings import Settings
from plyodds_common.store.memory import MemoryStore

log = logging.getLogger(__name__)

_USUAL_PORT = 8400


def run_embedded(
    plan: PastRound | RunningEvent,
    books: Path | None,
    settings: Settings,
    serve: bool,
    port: int | None,
) -> None:
    """When serving, it goes on after play until it is stopped."""
    bus = MemoryBus()
    wiring = Wiring(bus, MemoryStore(), settings)
    listener = _listener(settings.host, port) if serve else None
    source = plan.source(bus, wiring.store)
    services = [
        wiring.market(plan.file, books, isinstance(plan, RunningEvent), plan.event),
        wiring.dashboard(settings.data),
        wiring.pricer(),
        wiring.engine(),
    ]
    if isinstance(plan, PastRound) and (reason := plan.script.no_title_odds):
        log.warning("Games are priced, but there are no title odds: %s", reason)
    else:
        services.append(wiring.simulator())
        if isinstance(plan, PastRound):
            _compile_simulator()
    address = "http://{}:{}".format(*listener.getsockname()[:2]) if listener else None
    watch = LiveTable(bus, source, address)
    services += [source, watch]
    if address:
        log.info("The dashboard is at %s", address)

    async def until_done() -> None:
        await settled(bus, services)
        await watch.finish()
        Console(markup=False, highlight=False).print(watch.view())
        if source.tracker.repairs.counts:
            log.info("Games repaired: %s", source.tracker.repairs)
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
    from plyodds_simulator.live.jobs import warm_up

    log.info("Starting the simulator; the first time, it takes about 20 s to compile")
    with progress("Starting the simulator"):
        warm_up(shipped_ratings().model)
