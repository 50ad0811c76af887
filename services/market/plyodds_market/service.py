"""The market service: joins forecasts and prices with order books, and publishes signals."""

import asyncio
import contextlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from plyodds_common.bus.base import Bus
from plyodds_common.messages import (
    AboutGame,
    Forecast,
    Message,
    Price,
    Round,
    Stamp,
    Status,
    topics,
)
from plyodds_common.messages.ordering import LatestFeeds
from plyodds_common.runtime.service import Service
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, snapshot_key
from plyodds_market.alerts.webhook import Webhook
from plyodds_market.publisher import Publisher
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.generator import SignalGenerator
from plyodds_market.venues.polymarket.feed import PolymarketFeed
from plyodds_market.venues.recorded.file import Recording
from plyodds_market.venues.recorded.playback import RecordingPlayback

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_GATHER_SECONDS = 0.05  # a burst of changes to the books makes one update


@dataclass
class _EventState:
    generator: SignalGenerator
    publisher: Publisher
    stamp: Stamp
    playback: RecordingPlayback | None  # None when the books are live


class Market(Service):
    """Live books go by the wall clock, and belong to one event. Recorded ones go by event time."""

    def __init__(
        self,
        bus: Bus,
        store: Store,
        books: Recording | PolymarketFeed,
        settings: MarketSettings,
        aliases: Mapping[str, str] | None = None,
        only_for: str | None = None,
    ) -> None:
        self._bus, self._store, self._books, self._settings = bus, store, books, settings
        self._aliases, self._only_for = aliases or {}, only_for
        self._live = isinstance(books, PolymarketFeed)
        self._webhook = Webhook(settings.alert_webhook) if settings.alert_webhook else None
        self._events = LatestFeeds[_EventState]()
        self._rounds: dict[str, dict[int, Round]] = {}  # by event; they may come before all else
        self._turn = asyncio.Lock()
        # Two sections on one Kafka each need every message.
        group = f"market-{only_for}" if self._live and only_for else "market"
        bus.subscribe(f"{group}-rounds", start="beginning").on(topics.ROUNDS, self._on_round)
        subscription = bus.subscribe(group)
        subscription.on(topics.STATUS, self._on_message).on(topics.FORECASTS, self._on_message)
        subscription.on(topics.GAMES, self._on_message).on(topics.PRICES, self._on_message)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            if self._webhook:
                tasks.create_task(self._webhook.run())
            if isinstance(self._books, PolymarketFeed):
                tasks.create_task(self._books.run())
                await self._keep_up(self._books)
            await super().run()

    async def _keep_up(self, books: PolymarketFeed) -> None:
        async with self._turn:  # if ingest is down too, its last signals must still be withdrawn
            if saved := await self._store.get(snapshot_key(self._only_for or "", "status")):
                await self._follow(Status.model_validate_json(saved))
        loop = asyncio.get_running_loop()
        tick = loop.time()
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(tick):
                    await books.news.wait()
            books.news.clear()
            if ticked := loop.time() >= tick:
                tick = loop.time() + _TICK_SECONDS
            async with self._turn:
                for followed in self._events.values():
                    now = datetime.now(UTC)
                    followed.stamp |= {"event_time": now, "observed_at": now}
                    await self._update(followed, everything=ticked)
            await asyncio.sleep(_GATHER_SECONDS)

    async def _on_round(self, sheet: Round) -> None:
        async with self._turn:
            if self._only_for in (None, sheet.event):
                self._rounds.setdefault(sheet.event, {})[sheet.round] = sheet
            if followed := self._events.of(sheet.event, sheet):
                followed.generator.fair_values.take(sheet)

    async def _on_message(self, message: Message) -> None:
        if isinstance(message, Forecast) and message.backfill:
            return
        async with self._turn:
            if followed := await self._follow(message):
                await self._move_on(followed, message)
                fair_values, now = followed.generator.fair_values, followed.stamp["event_time"]
                fair_values.note_delivery(message, now)
                fair_values.take(message)
                if isinstance(message, Price):
                    await self._update(followed, everything=False, game=message.game)
                elif not isinstance(message, AboutGame):
                    await self._update(followed, everything=True)

    async def _move_on(self, followed: _EventState, message: Message) -> None:
        """Bring the clock and the books up to a message, knowing only what came before it."""
        followed.stamp["observed_at"] = message.observed_at
        if followed.playback is None:
            followed.stamp["event_time"] = datetime.now(UTC)
            return
        for at in followed.playback.steps(message.event_time):
            followed.stamp["event_time"] = at
            await self._update(followed, everything=False)
        followed.stamp["event_time"] = max(message.event_time, followed.stamp["event_time"])

    async def _update(
        self, followed: _EventState, everything: bool, game: str | None = None
    ) -> None:
        update = followed.generator.update(followed.stamp, everything, game)
        await followed.publisher.send(update, followed.stamp["event_time"])

    async def _follow(self, message: Message) -> _EventState | None:
        """None for another event, a feed that has been replaced, or a replay beside live books."""
        if self._only_for not in (None, message.event):
            return None
        if self._live:
            if message.origin == "replay":
                return None
            self._only_for = message.event
        if self._events.is_new(message.event, message):
            self._events.start(message.event, message.feed, await self._start_on(message))
        return self._events.of(message.event, message)

    async def _start_on(self, message: Message) -> _EventState:
        stamp, playback = message.stamp(), None
        if isinstance(self._books, PolymarketFeed):
            stamp["event_time"] = datetime.now(UTC)
            generator = SignalGenerator(self._books.venue, self._aliases, self._settings, live=True)
        else:
            if stamp["origin"] == "live":
                stamp["origin"] = "replay"  # the books are not
            playback = await self._playback(self._books, message)
            generator = SignalGenerator(
                playback.venue, self._aliases, self._settings, False, playback.shifted
            )
        now = stamp["event_time"]
        for known in (*self._rounds.get(message.event, {}).values(), *await self._saved(message)):
            ahead = not self._live and known.event_time > now and not isinstance(known, Round)
            if known.feed == message.feed and not ahead:
                generator.fair_values.take(known)
        publisher = Publisher(self._bus, self._store, message.event, generator, self._webhook)
        await publisher.resume(None if self._live else message.feed, self._settings, now)
        return _EventState(generator, publisher, stamp, playback)

    async def _playback(self, recording: Recording, message: Message) -> RecordingPlayback:
        key = cache_key(message.event, "books-start")
        saved = await self._store.get(key)
        first = Message.model_validate_json(saved) if saved else None
        if first is None or first.feed != message.feed:  # else we were restarted in mid-round
            first = Message(**message.stamp())
            await self._store.put(key, first.model_dump_json().encode())
        playback = RecordingPlayback(recording, first.event_time)
        playback.skip(message.event_time)
        if playback.shifted:
            log.warning(
                "The books are not from this round's day, so they are played from its start"
            )
        return playback

    async def _saved(self, message: Message) -> list[Message]:
        """The latest of everything, so that older messages still on the bus count for nothing."""
        prices = await self._store.get_all(snapshot_key(message.event, "prices"))
        saved: list[Message] = [Price.model_validate_json(body) for body in prices.values()]
        if body := await self._store.get(snapshot_key(message.event, "status")):
            saved.append(Status.model_validate_json(body))
        if body := await self._store.get(snapshot_key(message.event, "forecast")):
            saved.append(Forecast.model_validate_json(body))
        return saved
