"""Asking a venue's REST service, within its limits."""

import asyncio
import time
from typing import TypeVar

import httpx
from pydantic import TypeAdapter, ValidationError
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt

from plyodds_common.errors import UnreachableError
from plyodds_common.runtime.retry import last_result
from plyodds_market.venues.wire import first_fault

T = TypeVar("T")

_TIMEOUT_SECONDS = 10
_USUAL_BACK_OFF, _LONGEST_BACK_OFF = 10, 300


class VenueError(UnreachableError):
    """A venue did not answer, or not as expected."""


class KeyNeededError(VenueError):
    """A venue answers this request only for those who sign it."""


def http_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(timeout=None, headers={"user-agent": "plyodds"})


class Host:
    """One service. A request is made `attempts` times while it gets 429, and `pause` apart."""

    def __init__(
        self, name: str, url: str, http: httpx.AsyncClient, attempts: int, pause: float = 0
    ) -> None:
        self._name, self._url, self._http, self._attempts = name, url, http, attempts
        self._pause, self._quiet_until = pause, 0.0

    async def ask(
        self, path: str, shape: TypeAdapter[T], body: object = None, /, **query: str | int
    ) -> T | None:
        """None for a 404."""
        retrying = AsyncRetrying(
            retry=retry_if_result(self._keeps_us_waiting),
            stop=stop_after_attempt(self._attempts),
            retry_error_callback=last_result,
        )
        reply: httpx.Response = await retrying(self._request, path, body, query)
        if reply.status_code == httpx.codes.NOT_FOUND:
            return None
        if not reply.is_success:
            fault = KeyNeededError if reply.status_code == httpx.codes.UNAUTHORIZED else VenueError
            raise fault(f"{self._name} answered {path} with HTTP {reply.status_code}")
        try:
            return shape.validate_json(reply.content)
        except ValidationError as error:
            cause = first_fault(error)
            raise VenueError(f"{self._name}'s reply to {path} is unreadable: {cause}") from error

    def _keeps_us_waiting(self, reply: httpx.Response) -> bool:
        """After a 429, every request to this host waits as long as it asks."""
        if refused := reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            wait = reply.headers.get("retry-after", "")
            seconds = min(int(wait), _LONGEST_BACK_OFF) if wait.isdecimal() else _USUAL_BACK_OFF
            self._quiet_until = time.monotonic() + seconds
        return refused

    async def _request(
        self, path: str, body: object, query: dict[str, str | int]
    ) -> httpx.Response:
        await asyncio.sleep(max(self._quiet_until - time.monotonic(), 0))
        self._quiet_until = max(self._quiet_until, time.monotonic() + self._pause)
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):  # httpx would sit through a trickle
                method = "GET" if body is None else "POST"
                return await self._http.request(method, self._url + path, params=query, json=body)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            cause = str(error) or "no answer"
            raise VenueError(f"cannot reach {self._name} at {self._url} ({cause})") from error
