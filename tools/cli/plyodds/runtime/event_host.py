"""Running the added events' sources or markets, as many as fall to this process."""

import asyncio
import logging
from collections.abc import Callable
from datetime import UTC, datetime

from plyodds.runtime.wiring import Wiring
from plyodds_common.bus.share import Share
from plyodds_common.errors import PlyoddsError
from plyodds_common.messages import AddedEvent, EventOptions, topics
from plyodds_common.runtime.retry import keep_connected
from plyodds_common.runtime.service import Service
from plyodds_ingest.replay.service import ReplaySource

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.5  # at a start, an entry may be followed by the one that ends it
_RETRY_SECONDS = 2, 60


class EventHost(Service):
    """One member of the group that shares the added events. Each runs on a bus of its own."""

    def __init__(
        self, wiring: Wiring, role: str, build: Callable[[Wiring, EventOptions], Service]
    ) -> None:
        self._wiring, self._build = wiring, build
        self._listed: dict[str, AddedEvent] = {}
        self._running: dict[str, tuple[AddedEvent, asyncio.Task[None]]] = {}
        self._stopping: set[str] = set()
        self._changed = asyncio.Event()
        bus, group = wiring.bus, f"events-{role}"
        bus.subscribe(group, start="beginning").on(topics.EVENTS, self._on_entry)
        self._member = bus.subscribe(group, on_rebalance=self._keep).sharing(topics.EVENTS)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                await self._changed.wait()
                await asyncio.sleep(_GATHER_SECONDS)
                self._changed.clear()
                for event, (entry, task) in list(self._running.items()):
                    if self._listed[event] != entry:
                        self._stop(event)
                    if event in self._stopping:
                        await asyncio.wait([task])
                        del self._running[event]
                        self._stopping.remove(event)
                        log.info("%s has stopped here", event)
                for event, entry in self._listed.items():
                    if not (entry.ended or event in self._running) and event in self._member.share:
                        self._running[event] = entry, tasks.create_task(self._keep_running(entry))

    async def _on_entry(self, entry: AddedEvent) -> None:
        if self._listed.get(entry.event, entry).produced_at <= entry.produced_at:
            self._listed[entry.event] = entry
            self._changed.set()

    def _keep(self, _: Share) -> None:
        for event in self._running:
            if event not in self._member.share:
                self._stop(event)
        self._changed.set()

    def _stop(self, event: str) -> None:
        """Only once, or the second cancellation would cut its farewell short."""
        if event not in self._stopping:
            self._stopping.add(event)
            self._running[event][1].cancel()

    async def _keep_running(self, entry: AddedEvent) -> None:
        """One event's failure must not stop the others."""

        async def attempt() -> None:
            try:
                await self._run(entry)
            except Exception as error:
                ours = isinstance(error, PlyoddsError)
                log.error("%s will be tried again: %s", entry.event, error, exc_info=not ours)

        await keep_connected(attempt, *_RETRY_SECONDS)

    async def _run(self, entry: AddedEvent) -> None:
        wiring = Wiring.deployed(self._wiring.settings)
        service = await asyncio.to_thread(self._build, wiring, entry.options)

        async def end_a_finished_replay() -> None:
            log.info("%s is running here", entry.event)
            while service.busy or not isinstance(service, ReplaySource):
                await asyncio.sleep(1)
            await asyncio.sleep(wiring.settings.linger_seconds)  # for the last odds and signals
            await wiring.bus.publish(topics.EVENTS, entry.ended_at(datetime.now(UTC)))
            await asyncio.Event().wait()

        self._wiring.bus.branches.add(wiring.bus)
        try:
            await wiring.run([service], until=end_a_finished_replay)
        finally:
            self._wiring.bus.branches.discard(wiring.bus)
