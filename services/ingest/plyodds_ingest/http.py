"""What the clients of all sources share."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, TypeVar

import httpx

from plyodds_common.errors import PlyoddsError
from plyodds_ingest import metrics

T = TypeVar("T")

MAX_REPLY_BYTES = 32 * 2**20
_TIMEOUT = httpx.Timeout(30, connect=10)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class SourceError(PlyoddsError):
    """A source cannot be reached, or its reply cannot be used. It never quotes a request."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def open_client(base_url: str, headers: dict[str, str] | None = None) -> httpx.AsyncClient:
    """It follows no redirect, so a token cannot be led elsewhere."""
    return httpx.AsyncClient(
        base_url=base_url,
        headers={"User-Agent": f"plyodds/{version('plyodds')}", **(headers or {})},
        timeout=_TIMEOUT,
        trust_env=httpx.URL(base_url).host not in _LOOPBACK,
    )


@contextlib.asynccontextmanager
async def request(
    source: str, client: httpx.AsyncClient, url: str | httpx.URL, method: str = "GET", **more: Any
) -> AsyncIterator[httpx.Response]:
    """A reply whose body is still to be read. Any failure of the network is a `SourceError`."""
    try:
        async with client.stream(method, url, **more) as reply:
            metrics.REQUESTS.labels(source.lower(), f"{reply.status_code}").inc()
            yield reply
    except httpx.HTTPError as error:
        raise SourceError(f"{source} {_what_happened(error)}") from None


def _what_happened(error: httpx.HTTPError) -> str:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return f"cannot be reached ({str(error) or 'timed out'})"
    if isinstance(error, httpx.TimeoutException):
        return "stopped answering"
    return f"broke off its reply ({type(error).__name__})"


async def chunks(
    source: str, reply: httpx.Response, most: int = MAX_REPLY_BYTES
) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in reply.aiter_bytes():
        size += len(chunk)
        if size > most:
            raise SourceError(f"{source} sent more than the limit of {most >> 20} MiB")
        yield chunk


async def whole_body(source: str, reply: httpx.Response) -> bytes:
    return b"".join([chunk async for chunk in chunks(source, reply)])


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, which also works where a loop is running, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
