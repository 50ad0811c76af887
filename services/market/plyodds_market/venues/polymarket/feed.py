"""Keeping the venue current: Gamma for what is listed, sockets for books, REST to check them."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError

from plyodds_common.messages.trading import POLYMARKET
from plyodds_market import metrics
from plyodds_market.model.contracts import Listing
from plyodds_market.model.state import VenueState
from plyodds_market.model.updates import (
    BookDelta,
    BookSnapshot,
    Settlement,
    TickChange,
    Update,
    assets_of,
)
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.base import Failures
from plyodds_market.venues.polymarket.gamma import CHESS_TAG, event_slug
from plyodds_market.venues.polymarket.rest import Polymarket
from plyodds_market.venues.polymarket.socket import MOST_ASSETS, BookSocket
from plyodds_market.venues.polymarket.wire import read_update

log = logging.getLogger(__name__)

_SOONEST_AGAIN = 0.05  # of a routine interval: how soon news may bring a request forward
_NOTHING_LISTED = 0.1  # of a routine interval: the wait after a failure at the start


class PolymarketFeed:
    """Polymarket as a venue: the events at `addresses`, and every game with its chess tag."""

    def __init__(
        self,
        addresses: Sequence[str],
        settings: MarketSettings,
        venue: VenueState | None = None,
        news: asyncio.Event | None = None,
    ) -> None:
        self.venue, self.news = venue or VenueState(), news or asyncio.Event()
        self.venue.connections[POLYMARKET] = False
        self._slugs = [s for s in dict.fromkeys(map(event_slug, addresses)) if s != CHESS_TAG]
        self._settings = settings
        self._sockets: list[BookSocket] = []
        self._relist_now, self._check_now = asyncio.Event(), asyncio.Event()
        self._unheard: dict[str, datetime] = {}  # by asset: when REST showed what no socket had
        self._failures = Failures()
        self._mentioned: set[str] = set()

    async def run(self) -> None:
        async with Polymarket(self._settings) as polymarket, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_checking(polymarket))
            while True:
                self._relist_now.clear()
                self.venue.relist(await self._listings(polymarket), POLYMARKET)
                self._share_out(tasks)
                self._check_now.set()
                self.news.set()
                nothing = self._failures.current and not self.venue.listed(POLYMARKET)
                hurry = _NOTHING_LISTED if nothing else 1
                await _rest(self._relist_now, hurry * self._settings.relist_seconds)

    async def _listings(self, polymarket: Polymarket) -> Iterable[Listing]:
        """What cannot be read just now stays as it was."""
        listings = self.venue.listed(POLYMARKET)
        tagged: list[Listing] = []
        with self._failures.trying("chess events"):
            tagged = await polymarket.chess_events()
            listings = {slug: each for slug, each in listings.items() if each.chosen}
            listings |= {e.slug: e for e in tagged if e.is_game and e.slug not in self._slugs}
        for slug in self._slugs:
            with self._failures.trying(slug):
                listings[slug] = replace(await polymarket.event(slug), slug=slug)
        others = {e.slug for e in tagged if not e.is_game} - {*self._slugs, *self._mentioned}
        if others:
            self._mentioned |= others
            log.info("Chess events on Polymarket, not followed: %s", ", ".join(sorted(others)))
        chosen = [listings[slug] for slug in self._slugs if slug in listings]
        return [*chosen, *(each for each in listings.values() if not each.chosen)]

    def _share_out(self, tasks: asyncio.TaskGroup) -> None:
        trading = set(self.venue.trading(POLYMARKET))
        new = sorted(trading.difference(*(socket.assets for socket in self._sockets)))
        while len(trading) > MOST_ASSETS * len(self._sockets):
            self._sockets.append(BookSocket(self._settings, self.hear, self._on_state))
            tasks.create_task(self._sockets[-1].run())
        for socket in self._sockets:
            kept = socket.assets & trading
            self.venue.doubt(socket.assets - kept)  # they may trade again
            room = MOST_ASSETS - len(kept)
            socket.follow([*kept, *new[:room]])
            new = new[room:]
        self._unheard = {a: at for a, at in self._unheard.items() if a in trading}
        self._note_connection()

    def hear(self, socket: BookSocket, text: str | bytes) -> None:
        """Take one frame of a socket."""
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            if text.lstrip()[:1] in ("{", "[", b"{", b"["):  # else it is PONG, or the like
                self._resync(socket.assets, "broken_message")
            return
        at = datetime.now(UTC)
        for message in value if isinstance(value, list) else [value]:
            if not isinstance(message, dict):
                continue
            try:
                update = read_update(message)
            except ValidationError:
                named = [asset for asset in socket.assets if f"'{asset}'" in repr(message)]
                self._resync(named or socket.assets, "broken_message")
                continue
            if update:
                self._take(update, at)
            elif message.get("event_type") == "new_market" and self._concerns_us(message):
                self._relist_now.set()

    def _take(self, update: Update, at: datetime) -> None:
        venue = self.venue
        ours = [asset for asset in assets_of(update) if asset in venue.contracts]
        heard = ours if isinstance(update, BookDelta | BookSnapshot) else []
        sound = [asset for asset in heard if venue.in_sync(asset)]
        venue.apply(update, at)
        metrics.FRAMES.inc()
        self.news.set()
        for asset in heard:
            self._unheard.pop(asset, None)
            if not venue.in_sync(asset):
                self._check_now.set()
                metrics.RESYNCS.labels("lost_message").inc(asset in sound)
        if ours and isinstance(update, TickChange):
            self._resync(ours, "tick_change")
        elif ours and isinstance(update, Settlement):
            self._relist_now.set()

    def _concerns_us(self, new_market: dict[str, Any]) -> bool:
        """The socket announces every new market there is."""
        words = json.dumps(new_market).lower()
        return CHESS_TAG in words or any(slug.lower() in words for slug in self._slugs)

    def _on_state(self, socket: BookSocket) -> None:
        if not socket.open:
            self._resync(socket.assets, "disconnected")
        for asset in socket.assets:
            self._unheard.pop(asset, None)
        self._check_now.set()  # the opening snapshots do not always come
        self._note_connection()

    def _note_connection(self) -> None:
        in_use = [socket for socket in self._sockets if socket.assets]
        connected = bool(in_use) and all(socket.open for socket in in_use)
        self.venue.connections[POLYMARKET] = connected
        metrics.CONNECTED.set(connected)
        metrics.VENUE_CONNECTED.labels(POLYMARKET).set(connected)
        self.news.set()

    def _resync(self, assets: Iterable[str], reason: str) -> None:
        self.venue.doubt(assets)
        metrics.RESYNCS.labels(reason).inc()
        self._check_now.set()
        self.news.set()

    async def _keep_checking(self, polymarket: Polymarket) -> None:
        """A stalled socket looks just like a quiet market: only REST can tell them apart."""
        while True:
            await _rest(self._check_now, self._settings.book_check_seconds)
            self._check_now.clear()
            self._drop_stalled_sockets()
            asked_at = datetime.now(UTC)
            with self._failures.trying("books"):
                async for snapshot in polymarket.books(self.venue.trading(POLYMARKET)):
                    if self.venue.check(snapshot, asked_at, datetime.now(UTC)):
                        self._unheard.setdefault(snapshot.asset, asked_at)
                        metrics.RESYNCS.labels("differs_from_rest").inc()
            self.news.set()

    def _drop_stalled_sockets(self) -> None:
        now, patience = datetime.now(UTC), self._settings.book_check_seconds / 2
        late = {a for a, at in self._unheard.items() if (now - at).total_seconds() > patience}
        for socket in self._sockets:
            if socket.assets & late:
                socket.reconnect("it has stalled: REST shows changes that it never sent")


async def _rest(hurry: asyncio.Event, seconds: float) -> None:
    await asyncio.sleep(_SOONEST_AGAIN * seconds)
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout((1 - _SOONEST_AGAIN) * seconds):
            await hurry.wait()
