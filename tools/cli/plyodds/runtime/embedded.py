"""An event through every service, in one process."""

import asyncio
import logging
from contextlib import ExitStack
from pathlib import Path

from rich.console import Console

from plyodds.cli.console import progress
from plyodds.cli.live_table import LiveTable
from plyodds.runtime.resume import find_earlier_run
from plyodds.runtime.run_files import RunFile
from plyodds.runtime.serving import address_of, listen_for_pages, serve_journal
from plyodds.runtime.sources import PastRound, RunningEvent
from plyodds.runtime.wiring import Wiring, run_until_stopped, settled
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.model import Rules
from plyodds_dashboard.journal.index import Run
from plyodds_pricer.models.light import Model

log = logging.getLogger(__name__)


def run_embedded(
    plan: PastRound | RunningEvent,
    books: Path | None,
    settings: Settings,
    serve: bool,
    port: int | None,
    resume: bool = False,
) -> None:
    """When serving, it goes on after play until it is stopped.

    With `resume`, it takes up the last run of the same inputs in the journal, if there is one.
    """
    bus = MemoryBus()
    wiring = Wiring(bus, MemoryStore(), settings)
    listener = listen_for_pages(settings.host, port) if serve else None
    source, card = plan.source(bus, wiring.store), Model(settings.model).card
    market = wiring.market(plan.file, books, isinstance(plan, RunningEvent), plan.event)
    address = address_of(listener) if listener else None
    watch, inputs = LiveTable(bus, source, address), plan.digest(books, card)
    with ExitStack() as held:
        earlier = find_earlier_run(settings.data, plan.event, inputs, held) if resume else None
        if earlier:
            source.go_on_from(earlier.published())
            prices = [price for each in earlier.games for price in each.priced.values()]
            results = filter(None, (each.current for each in earlier.games))
            watch.take_up([*prices, *results], earlier.progress.forecast())
        if earlier and earlier.file.finished:
            _print(watch)
            log.info("This has been played to its end. To play it again, add --fresh")
            if listener:
                serve_journal(settings, listener, earlier.progress.run)
            return
        if earlier:
            log.info("Going on from where it stopped. To start again, add --fresh")
            asyncio.run(earlier.fill(wiring.store, source, card.search))
        services = [market, *_pipeline(wiring, plan, Run.of(plan.event, source.feed))]
        services += [source, watch]
        file = RunFile.of(settings.data, inputs, source.feed)
        if not earlier:
            file.lock(held)
        if address:
            log.info("The dashboard is at %s", address)

        async def until_done() -> None:
            await settled(bus, services)
            if isinstance(plan, PastRound):  # a broadcast may yet be given another round
                file.mark_finished()
            await watch.finish()
            _print(watch)
            if source.tracker.repairs.counts:
                log.info("Games repaired: %s", source.tracker.repairs)
            log.info("Done. Read it back with: plyodds export prices --data %s", settings.data)
            if listener:
                log.info("Still serving; press Ctrl-C to stop")
                await asyncio.Event().wait()

        run_until_stopped(wiring.run(services, listener, until_done))


def _pipeline(wiring: Wiring, plan: PastRound | RunningEvent, run: Run) -> list[Service]:
    services = [wiring.dashboard(wiring.settings.data, run), wiring.pricer(), wiring.engine()]
    if isinstance(plan, PastRound) and (reason := plan.script.no_title_odds):
        log.warning("Games are priced, but there are no title odds: %s", reason)
    else:
        services.append(wiring.simulator())
        if isinstance(plan, PastRound) and plan.script.before:
            _compile_simulator(plan.script.before.rules)
    return services


def _print(watch: LiveTable) -> None:
    Console(markup=False, highlight=False).print(watch.view())


def _compile_simulator(rules: Rules) -> None:
    """Before the round starts, so that it does not run on without odds."""
    from plyodds_simulator.live.jobs import warm_up

    log.info("Starting the simulator; the first time, it takes up to 20 s to compile")
    with progress("Starting the simulator"):
        warm_up(shipped_ratings().model, rules)
