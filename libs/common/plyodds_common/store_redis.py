"""The snapshot store on Redis. Once started, it waits out an outage rather than fail."""

import re
from collections.abc import Sequence
from typing import Any

from redis import exceptions
from redis.asyncio import Redis

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.retry import until_reachable
from plyodds_common.store import Store


class RedisStore(Store):
    def __init__(self, url: str) -> None:
        self._address = re.sub(r"//.*@|\?.*", lambda m: "//" * m[0].startswith("/"), url)
        try:
            self._redis: Any = Redis.from_url(url, socket_connect_timeout=3, socket_timeout=10)
        except ValueError as error:
            raise InputError(f"PLYODDS_REDIS is not a Redis URL: {error}") from error

    async def get(self, key: str) -> bytes | None:
        value: bytes | None = await self._call("get", key)
        return value

    async def put(self, key: str, value: bytes) -> None:
        await self._call("set", key, value)

    async def delete(self, key: str) -> None:
        await self._call("delete", key)

    async def get_fields(self, key: str, fields: Sequence[str]) -> list[bytes | None]:
        return list(await self._call("hmget", key, fields)) if fields else []

    async def get_all(self, key: str) -> dict[str, bytes]:
        return {name.decode(): value for name, value in (await self._call("hgetall", key)).items()}

    async def put_field(self, key: str, field: str, value: bytes) -> None:
        await self._call("hset", key, field, value)

    async def delete_field(self, key: str, field: str) -> None:
        await self._call("hdel", key, field)

    async def start(self) -> None:
        try:
            await self._redis.ping()
        except (exceptions.RedisError, OSError) as error:
            raise UnreachableError(
                f"cannot reach Redis at {self._address} ({str(error).rstrip('.')}); "
                "start it, or set PLYODDS_REDIS to its URL"
            ) from error

    async def stop(self) -> None:
        await self._redis.aclose()

    async def healthy(self) -> bool:
        try:
            return bool(await self._redis.ping())
        except (exceptions.RedisError, OSError):
            return False

    async def _call(self, command: str, *arguments: object) -> Any:
        method = getattr(self._redis, command)
        try:
            return await until_reachable("Redis", lambda: method(*arguments), _is_outage)
        except exceptions.RedisError as error:
            raise UnreachableError(
                f"Redis at {self._address} refused {command}: {error}"
            ) from error


def _is_outage(error: Exception) -> bool:
    return isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError)
