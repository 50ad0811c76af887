"""The embedded store."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, KeyKind

# These keep one process's memory flat from round to round; both are more than a round needs.
_MOST_CACHES = 1200
_MOST_FIELDS = 50_000


class MemoryStore(Store):
    """A store in dictionaries, which drops the least lately used caches."""

    def __init__(self) -> None:
        super().__init__()
        self._values: dict[Key, bytes] = {}
        self._hashes: dict[Key, dict[str, bytes]] = {}
        self._orders: dict[Key, dict[str, tuple[float, ...]]] = {}
        self._caches: dict[Key, None] = {}  # least lately used first
        self._expiries: dict[Key, datetime | None] = {}

    async def get(self, key: Key) -> bytes | None:
        await self._expire(key)
        return self._values.get(key)

    async def put(self, key: Key, value: bytes) -> None:
        self._values[key] = value

    async def delete(self, key: Key) -> None:
        self._values.pop(key, None)
        self._hashes.pop(key, None)
        self._orders.pop(key, None)
        self._caches.pop(key, None)
        self._expiries.pop(key, None)

    async def get_fields(self, key: Key, fields: Sequence[str]) -> list[bytes | None]:
        await self._expire(key)
        if key in self._caches:
            self._caches[key] = self._caches.pop(key)
        return [self._hashes.get(key, {}).get(field) for field in fields]

    async def get_all(self, key: Key) -> dict[str, bytes]:
        await self._expire(key)
        return dict(self._hashes.get(key, {}))

    async def put_field(self, key: Key, field: str, value: bytes) -> None:
        fields = self._hashes.setdefault(key, {})
        fields[field] = value
        if key.kind is KeyKind.CACHE:
            self._caches[key] = self._caches.pop(key, None)
            if len(self._caches) > _MOST_CACHES:
                await self.delete(next(iter(self._caches)))
            if len(fields) > _MOST_FIELDS:
                self._hashes[key] = dict(list(fields.items())[_MOST_FIELDS // 4 :])

    async def put_field_in_order(
        self, key: Key, field: str, value: bytes, order: Sequence[float]
    ) -> None:
        orders = self._orders.setdefault(key, {})
        if orders.get(field, ()) <= tuple(order):
            orders[field] = tuple(order)
            await self.put_field(key, field, value)

    async def delete_field(self, key: Key, field: str) -> None:
        self._hashes.get(key, {}).pop(field, None)

    async def put_until(self, key: Key, value: bytes, until: datetime | None) -> None:
        self._values[key], self._expiries[key] = value, until

    async def put_fields_until(
        self, key: Key, fields: Mapping[str, bytes], until: datetime | None, whole: bool
    ) -> None:
        kept = {} if whole else await self.get_all(key)
        self._hashes[key], self._expiries[key] = {**kept, **fields}, until

    async def claim(self, key: Key, holder: str, seconds: float) -> bool:
        if free := await self.get(key) in (None, holder.encode()):
            until = datetime.now(UTC) + timedelta(seconds=seconds)
            await self.put_until(key, holder.encode(), until)
        return free

    async def start(self) -> None:
        pass

    async def stop(self) -> None:
        pass

    async def healthy(self) -> bool:
        return True

    async def _expire(self, key: Key) -> None:
        if (until := self._expiries.get(key)) and until <= datetime.now(UTC):
            await self.delete(key)
