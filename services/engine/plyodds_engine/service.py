"""The engine service: probes every position of every game."""

import asyncio

from plyodds_common import metrics, topics
from plyodds_common.bus import Bus
from plyodds_common.events import Analysis, Game, Search
from plyodds_common.service import Service
from plyodds_common.store import Store, store_key
from plyodds_engine.backlog import Backlog, Job
from plyodds_engine.pool import Pool

# Games are acknowledged before they are probed, so those with work left are kept here.
_UNFINISHED = store_key("engine", "analyses:unfinished")


class Engine(Service):
    def __init__(self, bus: Bus, store: Store, pool: Pool) -> None:
        self._bus, self._store, self._pool = bus, store, pool
        self._backlog = Backlog()
        self._work = asyncio.Event()
        self._bookkeeping = asyncio.Lock()
        self._in_hand = 0
        bus.subscribe("engine").on(topics.GAMES, self._on_game)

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
            self._in_hand -= 1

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
        await self._store.put_field(_sent_key(game), job.line, str(game.feed).encode())
        async with self._bookkeeping:
            self._backlog.finish(job)
            if not self._backlog.owes(game):
                await self._store.delete_field(_UNFINISHED, game.key)


def _sent_key(game: Game) -> str:
    return store_key(game.event, f"analyses:sent:{game.game}")
