"""The Stockfish worker: probes every position, and spends spare time on the boards in focus."""

import asyncio
from datetime import UTC, datetime

from plyodds_common.bus.base import Bus
from plyodds_common.messages import PROBE_NODES, Analysis, Game, Search, topics
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key
from plyodds_engine import metrics
from plyodds_engine.focus_feed import subscribe_focus
from plyodds_engine.scheduling.deepening import DeepSearchScheduler
from plyodds_engine.scheduling.focus import FocusSelector
from plyodds_engine.scheduling.probe_queue import Job, ProbeQueue
from plyodds_engine.stockfish.handover import Handover
from plyodds_engine.stockfish.pool import Pool
from plyodds_engine.stockfish.probe_cache import ProbeCache

_IDLE_SECONDS = 0.1
_UPKEEP_SECONDS = 1
_OVERLOAD_BOARDS_PER_ENGINE = 16  # about half a second of probes


class StockfishWorker(Service):
    def __init__(
        self,
        bus: Bus,
        store: Store,
        pool: Pool,
        settings: Settings,
        handover: Handover | None = None,
    ) -> None:
        self._bus, self._store, self._pool = bus, store, pool
        self._spare = Pool(pool.program, pool.size, pool.kind, True, settings.syzygy)
        self._selector = FocusSelector(settings.focus_boards, settings.watch)
        self._backlog, self._deepening = (
            ProbeQueue(self._selector.place),
            DeepSearchScheduler(settings.deep_nodes),
        )
        self._cache, self._handover = ProbeCache(store, pool), handover or Handover(store)
        self._work, self._bookkeeping = asyncio.Event(), asyncio.Lock()
        self._in_hand = 0
        store.after_loss.append(self._start_over)
        bus.subscribe("engine").on(topics.GAMES, self._on_game)
        subscribe_focus(bus, "engine", self._selector, lambda: None)

    @property
    def busy(self) -> bool:
        return bool(self._backlog.size or self._in_hand)

    @property
    def overloaded(self) -> bool:
        return self._backlog.boards_waiting > _OVERLOAD_BOARDS_PER_ENGINE * self._pool.size

    async def run(self) -> None:
        async with self._pool, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._share_the_work())
            # One to spare, so that no engine idles while a result is being published.
            for _ in range(self._pool.size + 1):
                tasks.create_task(self._probe_for_ever())
            if self._pool.program:
                tasks.create_task(self._retry_failures())
                tasks.create_task(self._deepen())

    async def _on_game(self, game: Game) -> None:
        while not self._backlog.has_room_for(game):
            await asyncio.sleep(_IDLE_SECONDS)
        async with self._bookkeeping:
            key = sent_key(game, self._pool.kind)
            sent = {} if self._backlog.knows(game) else await self._store.get_all(key)
            feed = str(game.feed).encode()
            if not self._backlog.add(game, frozenset(line for line in sent if sent[line] == feed)):
                return
            self._selector.on_game(game)
            self._work.set()
            if self._backlog.owes(game):
                await self._handover.owe(game)

    async def _start_over(self) -> None:
        """A pricer that was down meanwhile has lost the games' earlier probes."""
        async with self._bookkeeping:
            for game in self._backlog.start_over():
                await self._handover.owe(game)
        self._work.set()

    async def _probe_for_ever(self) -> None:
        while True:
            job = self._backlog.take()
            metrics.BACKLOG.set(self._backlog.size)
            if job is None:
                self._work.clear()
                await self._work.wait()
                continue
            self._in_hand += 1
            search = None if job.over else await self._cache.probe(job)
            failed = search is None and not job.over
            await self._publish(job, search, None if failed else self._pool.name)
            await self._cross_off(job, failed and self._pool.program is not None)
            self._in_hand -= 1

    async def _cross_off(self, job: Job, to_be_retried: bool) -> None:
        game = job.game
        if not to_be_retried:
            await self._store.put_field(
                sent_key(game, self._pool.kind), job.line, str(game.feed).encode()
            )
        async with self._bookkeeping:
            self._backlog.finish(job, to_be_retried)
            if not self._backlog.owes(game):
                await self._handover.settle(game)

    async def _share_the_work(self) -> None:
        while True:
            await self._handover.beat()
            for worker in await self._handover.stopped_workers():
                for game in await self._handover.debts_of(worker):
                    await self._on_game(game)
                await self._handover.forget(worker)
            await asyncio.sleep(_UPKEEP_SECONDS)

    async def _retry_failures(self) -> None:
        while True:
            await asyncio.sleep(_UPKEEP_SECONDS)
            if self._backlog.has_failures and await self._pool.search(None, ()):
                self._backlog.retry_failures()
                self._work.set()

    async def _deepen(self) -> None:
        """At the lowest priority, so that a new move always comes before a deeper look."""
        while not (self._pool.name and self._selector.with_spare_time()):
            await asyncio.sleep(_IDLE_SECONDS)
        async with self._spare, asyncio.TaskGroup() as tasks:
            for _ in range(self._spare.size):
                tasks.create_task(self._deepen_for_ever())

    async def _deepen_for_ever(self) -> None:
        while True:
            newest = map(self._backlog.newest_position, self._selector.with_spare_time())
            job = None if self.busy else self._deepening.take([each for each in newest if each])
            if job is None:
                await asyncio.sleep(_IDLE_SECONDS)
            elif search := await self._spare.search(job.game.start_fen, job.game.moves, job.nodes):
                await self._publish(job, search, self._spare.name)

    async def _publish(self, job: Job, search: Search | None, engine: str | None) -> None:
        game, stamp = job.game, job.game.stamp()
        if job.nodes > PROBE_NODES:  # the news is the search, not the move
            stamp["observed_at"] = datetime.now(UTC)
        analysis = Analysis(
            **stamp, game=game.game, ply=job.ply, line=job.line, engine=engine, search=search
        )
        await self._bus.publish(topics.ANALYSES, analysis)


def sent_key(game: Game, kind: str) -> Key:
    """Where the lines whose probes have been published are listed."""
    return cache_key(game.event, f"sent:{kind}:{game.game}")
