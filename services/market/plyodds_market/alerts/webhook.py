"""Posting alerts, on a task of their own, so that a slow receiver holds nothing up."""

import asyncio
import logging
import time

import httpx
from tenacity import AsyncRetrying, retry_if_exception_type, retry_if_result, stop_after_attempt

from plyodds_common.errors import InputError
from plyodds_common.messages import Signal
from plyodds_common.runtime.retry import back_off, last_result
from plyodds_market import metrics
from plyodds_market.alerts.policy import alert_text

log = logging.getLogger(__name__)

_MOST_WAITING = 100
_TIMEOUT_SECONDS = 5
_ATTEMPTS = 3
_NO_ANSWER = (httpx.HTTPError, TimeoutError)
_TOO_OLD_SECONDS = 60  # to trade on


class Webhook:
    """The receiver of alerts. Its address is a secret, so no message repeats it."""

    def __init__(self, url: str) -> None:
        try:
            self._url = httpx.URL(url.strip())
        except httpx.InvalidURL:
            self._url = httpx.URL()
        if self._url.scheme not in ("http", "https") or not self._url.host:
            raise InputError("PLYODDS_ALERT_WEBHOOK must be an http:// or https:// address")
        self._waiting: asyncio.Queue[tuple[float, Signal]] = asyncio.Queue(_MOST_WAITING)

    def post(self, signal: Signal) -> None:
        if self._waiting.full():
            self._waiting.get_nowait()
            metrics.ALERTS.labels("dropped").inc()
        self._waiting.put_nowait((time.monotonic(), signal))

    async def run(self) -> None:
        async with httpx.AsyncClient(timeout=None) as http:
            while True:
                queued_at, signal = await self._waiting.get()
                if time.monotonic() - queued_at > _TOO_OLD_SECONDS:
                    metrics.ALERTS.labels("dropped").inc()
                elif failure := await self._send(http, signal):
                    metrics.ALERTS.labels("failed").inc()
                    log.warning("The alert about %s was not taken: %s", signal.outcome, failure)
                else:
                    metrics.ALERTS.labels("sent").inc()

    async def _send(self, http: httpx.AsyncClient, signal: Signal) -> str | None:
        body = {
            "id": f"{signal.key}/{signal.produced_at.isoformat()}",
            "text": alert_text(signal),
            "signal": signal.model_dump(mode="json"),
        }
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(_NO_ANSWER) | retry_if_result(_may_pass_later),
            wait=back_off(0.25, 2),
            stop=stop_after_attempt(_ATTEMPTS),
            retry_error_callback=last_result,
        )
        try:
            reply: httpx.Response = await retrying(self._post, http, body)
        except _NO_ANSWER as error:
            return type(error).__name__
        return None if reply.is_success else f"HTTP {reply.status_code}"

    async def _post(self, http: httpx.AsyncClient, body: object) -> httpx.Response:
        async with asyncio.timeout(_TIMEOUT_SECONDS):
            return await http.post(self._url, json=body)


def _may_pass_later(reply: httpx.Response) -> bool:
    return reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS
