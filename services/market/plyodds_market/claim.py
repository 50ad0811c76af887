"""Making sure that one market service speaks for an event, however many are started."""

import logging
import uuid
from typing import Literal, NamedTuple

from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key
from plyodds_market.signals.generator import LEASE

log = logging.getLogger(__name__)


class Claim(NamedTuple):
    """What one market service at a time may speak for."""

    kind: Literal["group", "event"]
    name: str


class Claims:
    """The claims that this process holds in the store. Each is lost unless it is taken again."""

    def __init__(self, store: Store) -> None:
        self._store, self._holder = store, uuid.uuid4().hex
        self._held: dict[Claim, bool] = {}

    def holds(self, claim: Claim) -> bool:
        return self._held.get(claim, False)

    async def take(self, claim: Claim) -> bool:
        held = await self._claim(claim, LEASE.total_seconds())
        if not held and self._held.get(claim, True):
            log.warning("Another market service has the %s %s; standing by", *claim)
        self._held[claim] = held
        return held

    async def give_up(self) -> None:
        for claim in filter(self.holds, list(self._held)):
            await self._claim(claim, 0)

    async def _claim(self, claim: Claim, seconds: float) -> bool:
        key = cache_key("market", f"claim:{claim.kind}:{claim.name}")
        return await self._store.claim(key, self._holder, seconds)
