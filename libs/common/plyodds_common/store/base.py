"""The store that services see: the latest of everything, and private caches."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime

from plyodds_common.store.keys import Key


class Store(ABC):
    """Values and hashes by key, which outlive the process that wrote them."""

    def __init__(self) -> None:
        self.after_loss: list[Callable[[], Awaitable[None]]] = []  # each saves its state again

    async def run(self) -> None:
        """Do any upkeep, until cancelled."""
        await asyncio.Event().wait()

    def disown(self, key: Key, field: str | None = None) -> None:  # noqa: B027
        """Do not write the field, or else any of the key, again if the store loses it."""

    @abstractmethod
    async def get(self, key: Key) -> bytes | None: ...

    @abstractmethod
    async def put(self, key: Key, value: bytes) -> None: ...

    @abstractmethod
    async def delete(self, key: Key) -> None: ...

    @abstractmethod
    async def get_fields(self, key: Key, fields: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    async def get_all(self, key: Key) -> dict[str, bytes]: ...

    @abstractmethod
    async def put_field(self, key: Key, field: str, value: bytes) -> None: ...

    @abstractmethod
    async def put_field_in_order(
        self, key: Key, field: str, value: bytes, order: Sequence[float]
    ) -> None:
        """Unless the field was last written with a later `order`, by this process or another."""

    @abstractmethod
    async def delete_field(self, key: Key, field: str) -> None: ...

    @abstractmethod
    async def put_until(self, key: Key, value: bytes, until: datetime | None) -> None:
        """Write a value that is gone at `until`, whatever becomes of its writer."""

    @abstractmethod
    async def put_fields_until(
        self, key: Key, fields: Mapping[str, bytes], until: datetime | None, whole: bool
    ) -> None:
        """Likewise for a hash, in one step. If these are the `whole` of it, other fields go."""

    @abstractmethod
    async def claim(self, key: Key, holder: str, seconds: float) -> bool:
        """Take or keep a key for so long, unless another holds it. No seconds give it up."""

    @abstractmethod
    async def start(self) -> None: ...

    @abstractmethod
    async def stop(self) -> None: ...

    @abstractmethod
    async def healthy(self) -> bool: ...
