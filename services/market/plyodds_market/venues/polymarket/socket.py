"""One websocket to Polymarket, kept open, that says so whenever it may have missed something."""

import asyncio
import json
import logging
import time
from collections.abc import Callable, Collection

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from plyodds_common.runtime.retry import keep_connected
from plyodds_market.settings import MarketSettings

log = logging.getLogger(__name__)

MOST_ASSETS = 400  # past 500, the opening snapshots never come

_MAX_FRAME_BYTES = 32 * 2**20
_MISSED_PINGS = 3
_ONE_OUTAGE_SECONDS = 60  # failures that are closer than this get one warning
_EXTRAS = {"custom_feature_enabled": True, "initial_dump": True}


class _AbandonedError(ConnectionError):
    """We hung up ourselves."""


class BookSocket:
    """A subscription to some books. `on_state` is called when it opens, and when it is lost."""

    def __init__(
        self,
        settings: MarketSettings,
        on_text: Callable[["BookSocket", str | bytes], None],
        on_state: Callable[["BookSocket"], None],
    ) -> None:
        self.assets: frozenset[str] = frozenset()
        self.open = False
        self._settings, self._on_text, self._on_state = settings, on_text, on_state
        self._wanted = asyncio.Event()
        self._hang_up: str | None = None
        self._heard_at = self._quiet_until = 0.0

    def follow(self, assets: Collection[str]) -> None:
        if self.assets != frozenset(assets):
            self.assets = frozenset(assets)
            self._wanted.set()

    def reconnect(self, reason: str) -> None:
        if self.open:
            self._hang_up = reason
            self._wanted.set()

    async def run(self) -> None:
        await keep_connected(self._session, first=0.1, longest=30)

    async def _session(self) -> None:
        while not self.assets:
            self._wanted.clear()
            await self._wanted.wait()
        try:
            async with connect(
                self._settings.clob_socket_url,
                ping_interval=None,  # the server expects a PING in text
                max_size=_MAX_FRAME_BYTES,
                close_timeout=1,
            ) as socket:
                await self._converse(socket)
        except* (OSError, WebSocketException) as failures:
            cause = str(failures.exceptions[0]) or "no answer"
            if time.monotonic() > self._quiet_until:
                log.warning("Polymarket's socket is down (%s); connecting again", cause)
            self._quiet_until = time.monotonic() + _ONE_OUTAGE_SECONDS

    async def _converse(self, socket: ClientConnection) -> None:
        subscribed = self.assets
        await socket.send(
            json.dumps({"type": "market", "assets_ids": sorted(subscribed)} | _EXTRAS)
        )
        self.open, self._hang_up, self._heard_at = True, None, time.monotonic()
        self._on_state(self)
        try:
            async with asyncio.TaskGroup() as tasks:
                chores = [tasks.create_task(c) for c in (self._listen(socket), self._ping(socket))]
                await self._keep_subscribed(socket, subscribed)
                for chore in chores:
                    chore.cancel()
        finally:  # before the closing handshake, which can take a while
            self.open = False
            self._on_state(self)

    async def _listen(self, socket: ClientConnection) -> None:
        while True:
            text = await socket.recv()
            self._heard_at = time.monotonic()
            self._on_text(self, text)

    async def _ping(self, socket: ClientConnection) -> None:
        while True:
            await asyncio.sleep(self._settings.ping_seconds)
            if time.monotonic() - self._heard_at > _MISSED_PINGS * self._settings.ping_seconds:
                raise _AbandonedError("it does not answer PING")
            await socket.send("PING")

    async def _keep_subscribed(self, socket: ClientConnection, subscribed: frozenset[str]) -> None:
        while wanted := self.assets:
            self._wanted.clear()
            if self._hang_up:
                raise _AbandonedError(self._hang_up)
            if gone := sorted(subscribed - wanted):
                await socket.send(json.dumps({"operation": "unsubscribe", "assets_ids": gone}))
            if new := sorted(wanted - subscribed):
                await socket.send(
                    json.dumps({"operation": "subscribe", "assets_ids": new} | _EXTRAS)
                )
            subscribed = wanted
            await self._wanted.wait()
