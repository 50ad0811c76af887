"""The Stockfish worker: probes every position, and spends spare time on the boards in focus."""

import asyncio

from plyodds_common.bus.base import Bus
from plyodds_common.bus.share import NOTHING, Share
from plyodds_common.messages import Analysis, Game, Search, topics
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key
from plyodds_engine import metrics
from plyodds_engine.focus_feed import subscribe_focus
from plyodds_engine.scheduling.focus import FocusSelector
from plyodds_engine.scheduling.probe_queue import ProbeJob, ProbeQueue
from plyodds_engine.stockfish.deep_searcher import DeepSearcher
from plyodds_engine.stockfish.handover import Handover
from plyodds_engine.stockfish.pool import Pool
from plyodds_engine.stockfish.probe_cache import ProbeCache

_IDLE_SECONDS = 0.1
_UPKEEP_SECONDS = 1
_OVERLOAD_BOARDS_PER_ENGINE = 16  # about half a second of probes


class StockfishWorker(Service):
    """The service that turns games into Stockfish analyses."""

    def __init__(
        self,
        bus: Bus,
        store: Store,
        pool: Pool,
        settings: Settings,
        handover: Handover | None = None,
    ) -> None:
        self._bus, self._store, self._pool = bus, store, pool
        self._selector = FocusSelector(settings.focus_boards, settings.watch)
        self._queue = ProbeQueue(self._selector.place)
        self._deep = DeepSearcher(bus, pool, settings)
        self._cache, self._handover = ProbeCache(store, pool), handover or Handover(store)
        self._work_waiting, self._queue_lock = asyncio.Event(), asyncio.Lock()
        self._in_progress = 0
        store.after_loss.append(self._start_over)
        self._subscription = bus.subscribe("engine", on_rebalance=self._keep)
        self._subscription.on(topics.GAMES, self._follow)
        subscribe_focus(bus, "engine", self._selector, self._deep.wake)

    @property
    def busy(self) -> bool:
        return bool(self._queue.size or self._in_progress)

    @property
    def overloaded(self) -> bool:
        return self._queue.boards_waiting > _OVERLOAD_BOARDS_PER_ENGINE * self._pool.size

    async def run(self) -> None:
        async with self._pool, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._watch_other_workers())
            # One to spare, so that no engine idles while a result is being published.
            for _ in range(self._pool.size + 1):
                tasks.create_task(self._probe_for_ever())
            if self._pool.program:
                tasks.create_task(self._retry_failures())
                tasks.create_task(self._deep.run(self._games_to_deepen, lambda: self.busy))

    def _keep(self, kept: Share) -> None:
        """The probes that are owed for other games are still ours to make."""
        self._selector.keep(kept)
        self._queue.forget_idle(but=kept)

    async def _follow(self, game: Game) -> None:
        while not self._queue.has_room_for(game):
            await asyncio.sleep(_IDLE_SECONDS)
        async with self._queue_lock:
            key = sent_key(game, self._pool.kind)
            sent = {} if self._queue.knows(game) else await self._store.get_all(key)
            feed = str(game.feed).encode()
            if not self._queue.add(game, frozenset(line for line in sent if sent[line] == feed)):
                return
            self._selector.on_game(game)
            self._deep.follow(game)
            self._work_waiting.set()
            if self._queue.has_work_for(game):
                await self._handover.mark_unfinished(game)

    async def _start_over(self) -> None:
        """A pricer that was down meanwhile has lost the games' earlier probes."""
        async with self._queue_lock:
            for game in self._queue.start_over():
                await self._handover.mark_unfinished(game)
        self._work_waiting.set()

    async def _probe_for_ever(self) -> None:
        while True:
            job = self._queue.take()
            metrics.BACKLOG.set(self._queue.size)
            if job is None:
                self._deep.wake()
                self._work_waiting.clear()
                await self._work_waiting.wait()
                continue
            self._in_progress += 1
            search = None if job.over else await self._cache.probe(job)
            failed = search is None and not job.over
            await self._deep.publish_pondered(job.game, job.ply)
            await self._publish(job, search, None if failed else self._pool.name)
            await self._finish(job, failed and self._pool.program is not None)
            self._in_progress -= 1

    async def _finish(self, job: ProbeJob, to_be_retried: bool) -> None:
        game = job.game
        if not to_be_retried:
            await self._store.put_field(
                sent_key(game, self._pool.kind), job.line, str(game.feed).encode()
            )
        async with self._queue_lock:
            self._queue.finish(job, to_be_retried)
            if not self._queue.has_work_for(game):
                await self._handover.mark_finished(game)

    async def _watch_other_workers(self) -> None:
        while True:
            await self._handover.send_heartbeat()
            for worker in await self._handover.stopped_workers():
                for game in await self._handover.unfinished_games_of(worker):
                    await self._follow(game)
                await self._handover.forget(worker)
                if self._subscription.share is not NOTHING:  # else a rebalance is about to say
                    self._selector.keep(self._subscription.share)
            await asyncio.sleep(_UPKEEP_SECONDS)

    async def _retry_failures(self) -> None:
        while True:
            await asyncio.sleep(_UPKEEP_SECONDS)
            if self._queue.has_failures and await self._pool.search(None, ()):
                self._queue.retry_failures()
                self._work_waiting.set()

    def _games_to_deepen(self) -> list[Game]:
        return list(filter(self._queue.is_under_way, self._selector.with_spare_time()))

    async def _publish(self, job: ProbeJob, search: Search | None, engine: str | None) -> None:
        game = job.game
        analysis = Analysis(
            **game.stamp(), game=game.game, ply=job.ply, line=job.line, engine=engine, search=search
        )
        await self._bus.publish(topics.ANALYSES, analysis)


def sent_key(game: Game, kind: str) -> Key:
    """Where the lines whose probes have been published are listed."""
    return cache_key(game.event, f"sent:{kind}:{game.game}")
