"""The engine service: probes every position, and spends spare time on the boards in focus."""

import asyncio

from plyodds_common import metrics, topics
from plyodds_common.bus import Bus
from plyodds_common.events import Analysis, Focus, Game, Search, Status
from plyodds_common.service import Service
from plyodds_common.store import Store, store_key
from plyodds_engine.backlog import Backlog, Job
from plyodds_engine.deeper import Deeper
from plyodds_engine.pool import Pool

# Games are acknowledged before they are probed, so those with work left are kept here.
_UNFINISHED = store_key("engine", "analyses:unfinished")
_IDLE_SECONDS = 0.1


class Engine(Service):
    def __init__(self, bus: Bus, store: Store, pool: Pool, deeper: Deeper) -> None:
        self._bus, self._store, self._pool, self._deeper = bus, store, pool, deeper
        self._backlog = Backlog()
        self._work = asyncio.Event()
        self._bookkeeping = asyncio.Lock()
        self._in_hand = 0
        self._paced = asyncio.Event()
        bus.subscribe("engine").on(topics.GAMES, self._on_game)
        bus.subscribe("engine-focus", start="beginning").on(topics.FOCUS, self._on_focus)
        bus.subscribe("engine-status", start="now").on(topics.STATUS, self._on_status)

    @property
    def busy(self) -> bool:
        return bool(self._backlog.size or self._in_hand)

    async def run(self) -> None:
        for saved in (await self._store.get_all(_UNFINISHED)).values():
            await self._on_game(Game.model_validate_json(saved))
        async with self._pool, asyncio.TaskGroup() as workers:
            # One to spare, so that no engine idles while a result is being published.
            for _ in range(self._pool.size + 1):
                workers.create_task(self._probe_for_ever())
            await self._paced.wait()
            # At the lowest priority, so that a new move always comes before a deeper look.
            program = self._pool.program if self._pool.name else None
            async with Pool(program, self._pool.size, background=True) as spare:
                await asyncio.gather(*(self._deepen_for_ever(spare) for _ in range(spare.size)))

    async def _on_focus(self, focus: Focus) -> None:
        self._deeper.on_focus(focus)

    async def _on_status(self, status: Status) -> None:
        self._deeper.on_status(status)
        if status.paced:
            self._paced.set()

    async def _on_game(self, game: Game) -> None:
        async with self._bookkeeping:
            done = {} if self._backlog.knows(game) else await self._store.get_all(_sent_key(game))
            feed = str(game.feed).encode()
            self._backlog.add(game, frozenset(line for line in done if done[line] == feed))
            if self._backlog.owes(game):
                await self._store.put_field(_UNFINISHED, game.key, game.model_dump_json().encode())
        self._work.set()

    async def _probe_for_ever(self) -> None:
        while True:
            job = self._backlog.take()
            metrics.ENGINE_BACKLOG.set(self._backlog.size)
            if job is None:
                self._work.clear()
                await self._work.wait()
                continue
            self._in_hand += 1
            await self._publish(job, None if job.over else await self._probe(job))
            await self._cross_off(job)
            self._in_hand -= 1

    async def _deepen_for_ever(self, spare: Pool) -> None:
        while spare.name:
            job = (
                None if self._backlog.size else self._deeper.take(self._backlog.newest_positions())
            )
            if job is None:
                await asyncio.sleep(_IDLE_SECONDS)
            elif search := await spare.search(job.game.start_fen, job.game.moves, job.nodes):
                await self._publish(job, search)

    async def _probe(self, job: Job) -> Search | None:
        cache = store_key(job.game.event, f"analyses:probes:{self._pool.name}")
        (cached,) = await self._store.get_fields(cache, [job.line])
        if cached:
            return Search.model_validate_json(cached)
        search = await self._pool.search(job.game.start_fen, job.game.moves[: job.ply])
        if search:
            await self._store.put_field(cache, job.line, search.model_dump_json().encode())
        return search

    async def _publish(self, job: Job, search: Search | None) -> None:
        game = job.game
        analysis = Analysis(
            **game.stamp(),
            game=game.game,
            ply=job.ply,
            line=job.line,
            engine=self._pool.name,
            search=search,
        )
        await self._bus.publish(topics.ANALYSES, analysis)

    async def _cross_off(self, job: Job) -> None:
        game = job.game
        await self._store.put_field(_sent_key(game), job.line, str(game.feed).encode())
        async with self._bookkeeping:
            self._backlog.finish(job)
            if not self._backlog.owes(game):
                await self._store.delete_field(_UNFINISHED, game.key)


def _sent_key(game: Game) -> str:
    return store_key(game.event, f"analyses:sent:{game.game}")
