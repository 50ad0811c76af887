"""Probing each line once, however many games reach it."""

import asyncio

from plyodds_common.messages import Search
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key
from plyodds_engine.scheduling.probe_queue import ProbeJob
from plyodds_engine.stockfish.pool import Pool


class ProbeCache:
    """The probes made so far in an event, kept in the store by engine, kind of search and line."""

    def __init__(self, store: Store, pool: Pool) -> None:
        self._store, self._pool = store, pool
        self._under_way: dict[str, asyncio.Event] = {}  # by line

    async def probe(self, job: ProbeJob) -> Search | None:
        while other := self._under_way.get(job.line):
            await other.wait()
        self._under_way[job.line] = asyncio.Event()
        try:
            (cached,) = await self._store.get_fields(self._key(job), [job.line])
            if cached:
                return Search.model_validate_json(cached)
            search = await self._pool.search(job.game.start_fen, job.game.moves[: job.ply])
            if search:
                saved = search.model_dump_json().encode()
                await self._store.put_field(self._key(job), job.line, saved)
            return search
        finally:
            self._under_way.pop(job.line).set()

    def _key(self, job: ProbeJob) -> Key:
        return cache_key(job.game.event, f"probes:{self._pool.name}:{self._pool.kind}")
