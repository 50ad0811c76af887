"""The embedded store."""

from collections.abc import Sequence

from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, Kind

# These keep one process's memory flat from round to round; both are more than a round needs.
_MOST_CACHES = 1200
_MOST_FIELDS = 50_000


class MemoryStore(Store):
    """A store in dictionaries, which drops the least lately used caches."""

    def __init__(self) -> None:
        super().__init__()
        self._values: dict[Key, bytes] = {}
        self._hashes: dict[Key, dict[str, bytes]] = {}
        self._caches: dict[Key, None] = {}  # least lately used first

    async def get(self, key: Key) -> bytes | None:
        return self._values.get(key)

    async def put(self, key: Key, value: bytes) -> None:
        self._values[key] = value

    async def delete(self, key: Key) -> None:
        self._values.pop(key, None)
        self._hashes.pop(key, None)
        self._caches.pop(key, None)

    async def get_fields(self, key: Key, fields: Sequence[str]) -> list[bytes | None]:
        if key in self._caches:
            self._caches[key] = self._caches.pop(key)
        return [self._hashes.get(key, {}).get(field) for field in fields]

    async def get_all(self, key: Key) -> dict[str, bytes]:
        return dict(self._hashes.get(key, {}))

    async def put_field(self, key: Key, field: str, value: bytes) -> None:
        fields = self._hashes.setdefault(key, {})
        fields[field] = value
        if key.kind is Kind.CACHE:
            self._caches[key] = self._caches.pop(key, None)
            if len(self._caches) > _MOST_CACHES:
                await self.delete(next(iter(self._caches)))
            if len(fields) > _MOST_FIELDS:
                self._hashes[key] = dict(list(fields.items())[_MOST_FIELDS // 4 :])

    async def delete_field(self, key: Key, field: str) -> None:
        self._hashes.get(key, {}).pop(field, None)

    async def start(self) -> None:
        pass

    async def stop(self) -> None:
        pass

    async def healthy(self) -> bool:
        return True
