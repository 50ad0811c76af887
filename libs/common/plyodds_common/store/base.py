"""The snapshot store: the latest of everything, and private caches."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence

# These keep one process's memory flat from round to round; both are more than a round needs.
_MOST_CACHES = 1200
_MOST_FIELDS = 50_000


def store_key(event: str, name: str) -> str:
    return f"plyodds:v1:{event}:{name}"


def is_cache(key: str) -> bool:
    return ":analyses:" in key


def is_snapshot(key: str) -> bool:
    """Whether it is one of the keys that users read."""
    return not (is_cache(key) or ":runs" in key)


class Store(ABC):
    def __init__(self) -> None:
        self.after_loss: list[Callable[[], Awaitable[None]]] = []  # each saves its state again

    async def run(self) -> None:
        """Do any upkeep, until cancelled."""
        await asyncio.Event().wait()

    @abstractmethod
    async def get(self, key: str) -> bytes | None: ...

    @abstractmethod
    async def put(self, key: str, value: bytes) -> None: ...

    @abstractmethod
    async def delete(self, key: str) -> None: ...

    @abstractmethod
    async def get_fields(self, key: str, fields: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    async def get_all(self, key: str) -> dict[str, bytes]: ...

    @abstractmethod
    async def put_field(self, key: str, field: str, value: bytes) -> None: ...

    @abstractmethod
    async def delete_field(self, key: str, field: str) -> None: ...

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def stop(self) -> None: ...

    @abstractmethod
    async def healthy(self) -> bool: ...


class MemoryStore(Store):
    def __init__(self) -> None:
        super().__init__()
        self._values: dict[str, bytes] = {}
        self._hashes: dict[str, dict[str, bytes]] = {}
        self._caches: dict[str, None] = {}  # least lately used first

    async def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    async def put(self, key: str, value: bytes) -> None:
        self._values[key] = value

    async def delete(self, key: str) -> None:
        self._values.pop(key, None)
        self._hashes.pop(key, None)
        self._caches.pop(key, None)

    async def get_fields(self, key: str, fields: Sequence[str]) -> list[bytes | None]:
        if key in self._caches:
            self._caches[key] = self._caches.pop(key)
        return [self._hashes.get(key, {}).get(field) for field in fields]

    async def get_all(self, key: str) -> dict[str, bytes]:
        return dict(self._hashes.get(key, {}))

    async def put_field(self, key: str, field: str, value: bytes) -> None:
        fields = self._hashes.setdefault(key, {})
        fields[field] = value
        if is_cache(key):
            self._caches[key] = self._caches.pop(key, None)
            if len(self._caches) > _MOST_CACHES:
                await self.delete(next(iter(self._caches)))
            if len(fields) > _MOST_FIELDS:
                self._hashes[key] = dict(list(fields.items())[_MOST_FIELDS // 4 :])

    async def delete_field(self, key: str, field: str) -> None:
        self._hashes.get(key, {}).pop(field, None)

    async def start(self) -> None:
        pass

    async def stop(self) -> None:
        pass

    async def healthy(self) -> bool:
        return True
