"""The snapshot store on Redis. Once started, it waits out an outage rather than fail.

Each process remembers the snapshots that it wrote, and writes them again if Redis loses them.
"""

import asyncio
import itertools
import logging
import re
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from redis import exceptions
from redis.asyncio import Redis

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.runtime.retry import until_reachable
from plyodds_common.store.base import Store
from plyodds_common.store.keys import Key, KeyKind, cache_key

log = logging.getLogger(__name__)

_CACHE_SECONDS = 3 * 24 * 3600  # after the last write
_CHECK_SECONDS = 1
_ANSWER_SECONDS = 10
_MARK_SECONDS = 600
_CLAIM = """
local holder = redis.call('get', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('set', KEYS[1], ARGV[1])
redis.call('pexpire', KEYS[1], ARGV[2])
return 1
"""
# Orders are written to one width, so that they compare as text. ARGV[4] is the time to live.
_PUT_IN_ORDER = """
if (redis.call('hget', KEYS[2], ARGV[1]) or '') > ARGV[3] then return end
redis.call('hset', KEYS[1], ARGV[1], ARGV[2])
redis.call('hset', KEYS[2], ARGV[1], ARGV[3])
if ARGV[4] ~= '' then
    redis.call('expire', KEYS[1], ARGV[4])
    redis.call('expire', KEYS[2], ARGV[4])
end
"""

_Commands = tuple[tuple[Any, ...], ...]


class RedisStore(Store):
    """A store that several processes share."""

    def __init__(self, url: str, password: str | None = None) -> None:
        super().__init__()
        self._snapshots: dict[tuple[Key, str | None], _Commands] = {}  # their writes, by field
        self._was_away = False
        self._address = re.sub(r"//.*@|\?.*", lambda m: "//" * m[0].startswith("/"), url)
        try:
            self._redis: Any = Redis.from_url(
                url, password=password, socket_connect_timeout=3, socket_timeout=None
            )
        except ValueError as error:
            raise InputError(f"PLYODDS_REDIS is not a Redis URL: {error}") from error

    async def get(self, key: Key) -> bytes | None:
        value: bytes | None = await self._call("get", key.name)
        return value

    async def put(self, key: Key, value: bytes) -> None:
        await self._write(key, None, ("set", key.name, value), *_upkeep(key))

    async def delete(self, key: Key) -> None:
        self.disown(key)
        await self._call("delete", key.name, _orders_of(key))

    async def get_fields(self, key: Key, fields: Sequence[str]) -> list[bytes | None]:
        return list(await self._call("hmget", key.name, fields)) if fields else []

    async def get_all(self, key: Key) -> dict[str, bytes]:
        return {
            name.decode(): value for name, value in (await self._call("hgetall", key.name)).items()
        }

    async def put_field(self, key: Key, field: str, value: bytes) -> None:
        await self._write(key, field, ("hset", key.name, field, value), *_upkeep(key))

    async def put_field_in_order(
        self, key: Key, field: str, value: bytes, order: Sequence[float]
    ) -> None:
        text = "".join(f"{each:024.6f}" for each in order)
        life = _CACHE_SECONDS if key.kind is KeyKind.CACHE else ""
        names = key.name, _orders_of(key)
        await self._write(key, field, ("eval", _PUT_IN_ORDER, 2, *names, field, value, text, life))

    def disown(self, key: Key, field: str | None = None) -> None:
        if field is None:
            self._snapshots = {at: value for at, value in self._snapshots.items() if at[0] != key}
        self._snapshots.pop((key, field), None)

    async def delete_field(self, key: Key, field: str) -> None:
        self.disown(key, field)
        await self._call("hdel", key.name, field)

    async def put_until(self, key: Key, value: bytes, until: datetime | None) -> None:
        await self._send(("set", key.name, value), _expiry(key, until), at_once=True)

    async def put_fields_until(
        self, key: Key, fields: Mapping[str, bytes], until: datetime | None, whole: bool
    ) -> None:
        clear, write = ("delete", key.name), ("hset", key.name, None, None, fields)
        steps = (*[clear] * whole, *[write] * bool(fields), _expiry(key, until))
        await self._send(*steps, at_once=True)

    async def claim(self, key: Key, holder: str, seconds: float) -> bool:
        return bool(await self._call("eval", _CLAIM, 1, key.name, holder, int(1000 * seconds)))

    async def run(self) -> None:
        """A mark that is not as we left it shows that Redis has lost something."""
        key, left = cache_key("store", f"mark:{uuid.uuid4().hex[:12]}").name, None
        for count in itertools.count():
            mark = str(count).encode()
            found, _ = await self._send(("get", key), ("set", key, mark, _MARK_SECONDS))
            lost, left, self._was_away = found != left or self._was_away, mark, False
            if lost:
                await self._refill()
            await asyncio.sleep(_CHECK_SECONDS)

    async def start(self) -> None:
        try:
            await asyncio.wait_for(self._redis.ping(), _ANSWER_SECONDS)
        except (exceptions.RedisError, OSError) as error:
            cause = str(error).rstrip(".") or "it does not answer"
            raise UnreachableError(
                f"cannot reach Redis at {self._address} ({cause}); "
                "start it, or set PLYODDS_REDIS to its URL"
            ) from error

    async def stop(self) -> None:
        await self._redis.aclose()

    async def healthy(self) -> bool:
        try:
            return bool(await asyncio.wait_for(self._redis.ping(), _ANSWER_SECONDS))
        except (exceptions.RedisError, OSError):
            return False

    async def _write(self, key: Key, field: str | None, *commands: tuple[Any, ...]) -> None:
        if key.kind is KeyKind.SNAPSHOT:
            self._snapshots[key, field] = commands
        await self._send(*commands)

    async def _refill(self) -> None:
        log.warning("Redis may have lost data; writing ours again")
        for place in list(self._snapshots):
            written = None
            # A newer value may come while we write, and must not be the one that is lost.
            while (commands := self._snapshots.get(place)) and commands is not written:
                await self._send(*(written := commands))
        for save in self.after_loss:
            await save()

    async def _call(self, *command: Any) -> Any:
        return (await self._send(command))[0]

    async def _send(self, *commands: tuple[Any, ...], at_once: bool = False) -> Any:
        async def attempt() -> Any:
            batch = self._redis.pipeline(transaction=at_once)
            for name, *arguments in commands:
                getattr(batch, name)(*arguments)
            async with asyncio.timeout(_ANSWER_SECONDS):  # cheaper than the client's, on each read
                return await batch.execute()

        def is_outage(error: Exception) -> bool:
            self._was_away = True
            return isinstance(
                error, exceptions.ConnectionError | exceptions.TimeoutError | TimeoutError
            )

        try:
            return await until_reachable("Redis", attempt, is_outage)
        except exceptions.RedisError as error:
            cause = str(error).rpartition("caused error: ")[2]
            raise UnreachableError(
                f"Redis at {self._address} refused {commands[0][0]}: {cause}"
            ) from error


def _upkeep(key: Key) -> _Commands:
    return (("expire", key.name, _CACHE_SECONDS),) if key.kind is KeyKind.CACHE else ()


def _orders_of(key: Key) -> str:
    return f"{key.name}:order"


def _expiry(key: Key, until: datetime | None) -> tuple[Any, ...]:
    """A time and not a span, as the command may wait out an outage before it is run."""
    return ("pexpireat", key.name, until) if until else ("persist", key.name)
