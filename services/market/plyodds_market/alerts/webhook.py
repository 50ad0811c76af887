"""Posting alerts, on a task of their own, so that a slow receiver holds nothing up."""

import asyncio
import logging
import time

import httpx

from plyodds_common.errors import InputError
from plyodds_common.messages import Signal
from plyodds_market import metrics
from plyodds_market.alerts.policy import alert_text

log = logging.getLogger(__name__)

_MOST_WAITING = 100
_TIMEOUT_SECONDS = 5
_PAUSES = (0, 0.25, 2)  # before each attempt
_TOO_OLD_SECONDS = 60  # to trade on


class Webhook:
    """Its address is a secret, so no message repeats it."""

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
        failure = None
        for pause in _PAUSES:
            await asyncio.sleep(pause)
            try:
                async with asyncio.timeout(_TIMEOUT_SECONDS):
                    reply = await http.post(self._url, json=body)
            except (httpx.HTTPError, TimeoutError) as error:
                failure = type(error).__name__
                continue
            failure = None if reply.is_success else f"HTTP {reply.status_code}"
            if not reply.is_server_error and reply.status_code != httpx.codes.TOO_MANY_REQUESTS:
                break
        return failure
