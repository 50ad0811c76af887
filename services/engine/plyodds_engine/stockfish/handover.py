"""Games are acknowledged before they are probed, so a worker's debts are kept in the store.

Each worker shows there that it is alive. When one stops, another takes on what it owed.
"""

import time
import uuid
from collections.abc import Sequence

from plyodds_common.messages import Game
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, cache_key

SILENT_SECONDS = 8

_WORKERS = cache_key("engine", "workers")


class Handover:
    def __init__(self, store: Store, silent_seconds: float = SILENT_SECONDS) -> None:
        self._store, self._silent_seconds = store, silent_seconds
        self._id, self._beats = uuid.uuid4().hex[:12], 0
        # By worker: its count, and when we first saw it. So no two clocks have to agree.
        self._seen: dict[str, tuple[bytes, float]] = {}

    async def beat(self) -> None:
        self._beats += 1
        await self._store.put_field(_WORKERS, self._id, str(self._beats).encode())

    async def owe(self, game: Game) -> None:
        if not self._beats:
            await self.beat()
        await self._store.put_field(_debts(self._id), game.key, game.model_dump_json().encode())

    async def settle(self, game: Game) -> None:
        await self._store.delete_field(_debts(self._id), game.key)

    async def claim(self, game: Game) -> None:
        """Record that this worker is the one that the game's messages now reach."""
        await self._store.put_field(_owners(game.event), game.game, self._id.encode())

    async def claimed_by_others(self, games: Sequence[Game]) -> list[Game]:
        """Those whose latest message went to another worker that is still there."""
        moved: list[Game] = []
        for event in {game.event for game in games} if self._seen else ():
            ours = [game for game in games if game.event == event]
            owners = await self._store.get_fields(_owners(event), [game.game for game in ours])
            claims = zip(ours, owners, strict=True)
            moved += (game for game, owner in claims if owner and owner.decode() in self._seen)
        return moved

    async def stopped_workers(self) -> list[str]:
        now, seen = time.monotonic(), self._seen
        self._seen = {
            worker: seen[worker] if seen.get(worker, (None,))[0] == count else (count, now)
            for worker, count in (await self._store.get_all(_WORKERS)).items()
            if worker != self._id
        }
        return [w for w, (_, since) in self._seen.items() if now - since >= self._silent_seconds]

    async def debts_of(self, worker: str) -> list[Game]:
        saved = await self._store.get_all(_debts(worker))
        return [Game.model_validate_json(each) for each in saved.values()]

    async def forget(self, worker: str) -> None:
        await self._store.delete(_debts(worker))
        await self._store.delete_field(_WORKERS, worker)


def _owners(event: str) -> Key:
    return cache_key(event, "owners")


def _debts(worker: str) -> Key:
    return cache_key("engine", f"unfinished:{worker}")
