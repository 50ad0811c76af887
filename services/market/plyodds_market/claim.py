"""Making sure that one market service speaks for an event, however many are started."""

import logging
import uuid

from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key
from plyodds_market.signals.generator import LEASE

log = logging.getLogger(__name__)


class Claims:
    """The names that this process holds in the store. Each is lost unless it is taken again."""

    def __init__(self, store: Store) -> None:
        self._store, self._holder = store, uuid.uuid4().hex
        self._held: dict[str, bool] = {}

    def holds(self, name: str) -> bool:
        return self._held.get(name, False)

    async def take(self, name: str) -> bool:
        held = await self._claim(name, LEASE.total_seconds())
        if not held and self._held.get(name, True):
            log.warning("Another market service has the %s; standing by", name)
        self._held[name] = held
        return held

    async def give_up(self) -> None:
        for name in filter(self.holds, list(self._held)):
            await self._claim(name, 0)

    async def _claim(self, name: str, seconds: float) -> bool:
        key = cache_key("market", f"claim:{name.replace(' ', ':')}")
        return await self._store.claim(key, self._holder, seconds)
