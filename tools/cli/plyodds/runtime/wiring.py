"""Building services and running them: the one place that knows about both transports."""

import asyncio
import gc
import logging
import signal
import socket
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plyodds_common.bus.base import Bus
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.errors import PlyoddsError
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.runtime import health
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_common.store.base import Store
from plyodds_common.tournament.event_file import EventFile, read_event_file

if TYPE_CHECKING:
    from plyodds_dashboard.journal.index import Run

log = logging.getLogger(__name__)

DEMO = Path(str(files("plyodds") / "demo" / "event.toml"))
_DEMO_EVENT = "demo-synthetic"
_SETTLE_SECONDS = 0.05


@dataclass(frozen=True)
class Wiring:
    """The builder of services. Each is imported when built, so a process loads only its own."""

    bus: Bus
    store: Store
    settings: Settings

    @classmethod
    def deployed(cls, settings: Settings) -> "Wiring":
        """On connections of its own to Kafka and Redis."""
        from plyodds_common.bus.kafka import KafkaBus
        from plyodds_common.store.redis import RedisStore

        store = RedisStore(settings.redis, settings.redis_password.get_secret_value() or None)
        return cls(KafkaBus(settings), store, settings)

    def engine(self) -> Service:
        from plyodds_engine.service import build_workers
        from plyodds_pricer.models.light import Model

        kind = Model(self.settings.model).card.search
        return build_workers(self.bus, self.store, self.settings, kind)

    def pricer(self) -> Service:
        from plyodds_pricer.models.full import load_models
        from plyodds_pricer.service import Pricer

        return Pricer(self.bus, self.store, load_models(self.settings), shipped_ratings().model)

    def simulator(self) -> Service:
        from plyodds_simulator.service import Simulator

        return Simulator(self.bus, self.store, shipped_ratings().model, self.settings)

    def market(self, file: EventFile, books: Path | None, live: bool, event: str) -> Service:
        """For one event. Each has a consumer group, as each market needs all of its messages."""
        from plyodds.runtime.market_wiring import build_market

        return build_market(self.bus, self.store, file, books, live, event, f"market-{event}")

    def default_market(self, books: Path | None) -> Service:
        """For the demo or, given `books`, for every replay."""
        from plyodds.runtime.market_wiring import build_market

        file, event = (EventFile(), None) if books else (read_event_file(DEMO), _DEMO_EVENT)
        return build_market(self.bus, self.store, file, books, False, event)

    def dashboard(self, data: Path, own_run: "Run | None" = None) -> Service:
        from plyodds_dashboard.service import build_dashboard

        return build_dashboard(self.bus, data, own_run)

    async def run(
        self,
        services: Sequence[Service],
        listener: socket.socket | None = None,
        until: Callable[[], Coroutine[Any, Any, None]] | None = None,
    ) -> None:
        """Run until `until` returns, a service fails, or the task is cancelled."""
        async with AsyncExitStack() as stack:
            for service in services:
                stack.callback(service.close)
            for part in (self.store, self.bus):
                stack.push_async_callback(part.stop)
                await part.start()
            work = [self.bus.run(), self.store.run(), *(service.run() for service in services)]
            pages = next((service.pages for service in services if service.pages), None)
            if listener:
                patience = self.settings.stuck_seconds
                work.append(health.serve(listener, self.bus, self.store, patience, pages))
            tasks = [asyncio.create_task(each) for each in work + ([until()] if until else [])]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                done.pop().result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)


async def settled(bus: MemoryBus, services: Sequence[Service]) -> None:
    """Wait until nothing is left to deliver, and no service owes anything."""
    while not bus.drained or any(service.busy for service in services):
        await asyncio.sleep(_SETTLE_SECONDS)


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C and SIGTERM both stop it in good order; only Ctrl-C counts as an interruption."""
    terminated = False

    async def guarded() -> None:
        task = asyncio.current_task()
        assert task

        def terminate() -> None:
            nonlocal terminated
            terminated = True
            task.cancel()

        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, terminate)
        gc.freeze()  # or each full collection goes through all the libraries, and stalls us
        await main

    try:
        asyncio.run(guarded())
    except asyncio.CancelledError:
        if not terminated:
            raise
    except BaseExceptionGroup as group:
        ours: BaseException | None = group.subgroup(PlyoddsError)
        while isinstance(ours, BaseExceptionGroup):
            ours = ours.exceptions[0]
        raise (ours or group) from None
