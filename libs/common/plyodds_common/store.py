"""The snapshot store: the latest of everything, and private caches."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence


def store_key(event: str, name: str) -> str:
    return f"plyodds:v1:{event}:{name}"


class Store(ABC):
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
        self._values: dict[str, bytes] = {}
        self._hashes: defaultdict[str, dict[str, bytes]] = defaultdict(dict)

    async def get(self, key: str) -> bytes | None:
        return self._values.get(key)

    async def put(self, key: str, value: bytes) -> None:
        self._values[key] = value

    async def delete(self, key: str) -> None:
        self._values.pop(key, None)
        self._hashes.pop(key, None)

    async def get_fields(self, key: str, fields: Sequence[str]) -> list[bytes | None]:
        return [self._hashes[key].get(field) for field in fields]

    async def get_all(self, key: str) -> dict[str, bytes]:
        return dict(self._hashes[key])

    async def put_field(self, key: str, field: str, value: bytes) -> None:
        self._hashes[key][field] = value

    async def delete_field(self, key: str, field: str) -> None:
        self._hashes[key].pop(field, None)

    async def start(self) -> None:
        pass

    async def stop(self) -> None:
        pass

    async def healthy(self) -> bool:
        return True
