"""Passing a stopped worker's unfinished games to another.

Games are acknowledged before they are probed, so each worker lists its unfinished ones in the
store, and shows there that it is alive.
"""

import time
import uuid

from plyodds_common.messages import Game
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key

SILENT_SECONDS = 8

_WORKERS = cache_key("engine", "workers")


class Handover:
    """One worker's entries in the store, and its view of the other workers'."""

    def __init__(self, store: Store, silent_seconds: float = SILENT_SECONDS) -> None:
        self._store, self._silent_seconds = store, silent_seconds
        self._id, self._heartbeats = uuid.uuid4().hex[:12], 0
        # By worker: its count, and when we first saw it. So no two clocks have to agree.
        self._other_workers: dict[str, tuple[bytes, float]] = {}

    async def send_heartbeat(self) -> None:
        self._heartbeats += 1
        await self._store.put_field(_WORKERS, self._id, str(self._heartbeats).encode())

    async def mark_unfinished(self, game: Game) -> None:
        if not self._heartbeats:
            await self.send_heartbeat()
        await self._store.put_field(
            _unfinished_key(self._id), game.key, game.model_dump_json().encode()
        )

    async def mark_finished(self, game: Game) -> None:
        await self._store.delete_field(_unfinished_key(self._id), game.key)

    async def stopped_workers(self) -> list[str]:
        now, seen = time.monotonic(), self._other_workers
        self._other_workers = {
            worker: seen[worker] if seen.get(worker, (None,))[0] == count else (count, now)
            for worker, count in (await self._store.get_all(_WORKERS)).items()
            if worker != self._id
        }
        return [
            w
            for w, (_, since) in self._other_workers.items()
            if now - since >= self._silent_seconds
        ]

    async def unfinished_games_of(self, worker: str) -> list[Game]:
        saved = await self._store.get_all(_unfinished_key(worker))
        return [Game.model_validate_json(each) for each in saved.values()]

    async def forget(self, worker: str) -> None:
        await self._store.delete(_unfinished_key(worker))
        await self._store.delete_field(_WORKERS, worker)


def _unfinished_key(worker: str) -> Key:
    return cache_key("engine", f"unfinished:{worker}")
