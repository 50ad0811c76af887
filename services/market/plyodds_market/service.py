"""The market service: joins forecasts and prices with order books, and publishes signals."""

import asyncio
import contextlib
import logging
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from plyodds_common.bus.base import Bus
from plyodds_common.errors import UnreachableError
from plyodds_common.messages import (
    AboutGame,
    Forecast,
    Game,
    Message,
    Round,
    Stamp,
    Status,
    topics,
)
from plyodds_common.messages.ordering import LatestFeeds
from plyodds_common.runtime.service import Service
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, snapshot_key
from plyodds_common.tournament.event_file import EventFile
from plyodds_market import metrics
from plyodds_market.alerts.webhook import Webhook
from plyodds_market.claim import Claim, Claims
from plyodds_market.portfolio.optimiser import NoSolutionError
from plyodds_market.portfolio.plan import Plan, plan_orders
from plyodds_market.portfolio.problem import Problem
from plyodds_market.positions_file import PositionsFile
from plyodds_market.publisher import Publisher
from plyodds_market.saved_state import recall, remember
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.generator import BookSource, SignalGenerator
from plyodds_market.venues.base import VenueFeed
from plyodds_market.venues.recorded.file import Recording
from plyodds_market.venues.recorded.playback import RecordingPlayback

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_RENEWAL_SECONDS = 2.5
_GATHER_SECONDS = 0.05  # a burst of changes to the books makes one update
_FAREWELL_SECONDS = 3


@dataclass
class _EventState:
    generator: SignalGenerator
    publisher: Publisher
    stamp: Stamp
    playback: RecordingPlayback | None  # None when the books are live
    renew_at: float = 0
    resumed: bool = False


class Market(Service):
    """Publishes the signals of one `event`, or with none named, of every replay.

    Live books go by the wall clock, and recorded ones by event time. Of several services in one
    `group`, one works and the others stand by: each needs all of an event's messages.
    """

    def __init__(
        self,
        bus: Bus,
        store: Store,
        books: Recording | VenueFeed,
        settings: MarketSettings,
        file: EventFile,
        event: str | None = None,
        group: str = "market",
        positions: PositionsFile | None = None,
    ) -> None:
        self._bus, self._store, self._books, self._settings = bus, store, books, settings
        self._file, self._event, self._group = file, event, Claim("group", group)
        self._live = not isinstance(books, Recording)
        self._webhook = Webhook(settings.alert_webhook) if settings.alert_webhook else None
        self._claims, self._positions = Claims(store), positions
        self._plan_is_due, self._planning = asyncio.Event(), False
        self._events = LatestFeeds[_EventState]()
        self._early_rounds: dict[str, dict[int, Round]] = {}  # of feeds that we do not yet follow
        self._turn, self._our_turn_to_work = asyncio.Lock(), asyncio.Event()
        bus.subscribe(f"{group}-rounds", start="beginning").on(topics.ROUNDS, self._on_round)
        subscription = bus.subscribe(group, gate=self._our_turn_to_work)
        subscription.on(topics.STATUS, self._on_message).on(topics.FORECASTS, self._on_message)
        subscription.on(topics.GAMES, self._on_message).on(topics.PRICES, self._on_message)
        subscription.on(topics.OUTCOMES, self._on_message)

    @property
    def busy(self) -> bool:
        return self._planning or self._plan_is_due.is_set()

    def close(self) -> None:
        for event in self._events:
            metrics.ACTIONABLE.remove(event)
            metrics.UNMATCHED.remove(event)

    async def run(self) -> None:
        while not await self._claims.take(self._group):
            await asyncio.sleep(_TICK_SECONDS)
        self._our_turn_to_work.set()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._keep_planning())
                if self._webhook:
                    tasks.create_task(self._webhook.run())
                if isinstance(self._books, Recording):
                    tasks.create_task(self._keep_up(asyncio.Event()))
                else:
                    tasks.create_task(self._books.run())
                    tasks.create_task(self._keep_up(self._books.news))
                while await self._claims.take(self._group):
                    await asyncio.sleep(_RENEWAL_SECONDS)
                raise UnreachableError("another market service has taken over from this one")
        finally:
            with contextlib.suppress(TimeoutError, UnreachableError):  # the leases will run out
                async with asyncio.timeout(_FAREWELL_SECONDS):
                    await self._withdraw()

    async def _withdraw(self) -> None:
        await self._turn.acquire()  # for good, so that no message in hand can follow this
        for event, followed in self._events.items():
            if followed.resumed and await self._claims.take(Claim("event", event)):
                await followed.publisher.lapse()
        await self._claims.give_up()

    async def _keep_up(self, news: asyncio.Event) -> None:
        """Time passing and books changing call for signals too."""
        if self._live:  # if ingest is down too, its last signals must still be withdrawn
            async with self._turn:
                if saved := await self._store.get(snapshot_key(self._event or "", "status")):
                    await self._follow(Status.model_validate_json(saved))
        loop = asyncio.get_running_loop()
        tick = loop.time()
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout_at(tick):
                    await news.wait()
            news.clear()
            if ticked := loop.time() >= tick:
                tick = loop.time() + _TICK_SECONDS
            edited = ticked and self._positions and await self._positions.refresh()
            async with self._turn:
                for followed in self._events.values():
                    if edited and self._positions:
                        followed.generator.adviser.take_positions(self._positions.lines)
                    followed.stamp["observed_at"] = datetime.now(UTC)
                    await self._update(followed, everything=ticked)
            await asyncio.sleep(_GATHER_SECONDS)

    async def _keep_planning(self) -> None:
        """Plans are made on a thread, and signals go on meanwhile with the last one's orders."""
        while True:
            await self._plan_is_due.wait()
            self._plan_is_due.clear()
            self._planning, began = True, time.monotonic()
            for followed in [each for each in self._events.values() if each.generator.adviser.due]:
                problem = followed.generator.adviser.problem()
                plan = await self._plan(problem)
                async with self._turn:
                    if any(followed is each for each in self._events.values()):
                        followed.generator.adopt(problem, plan)
                        followed.stamp["observed_at"] = datetime.now(UTC)
                        await self._update(followed, everything=True)
            self._planning = False
            await asyncio.sleep(min(time.monotonic() - began, _TICK_SECONDS))  # half a core at most

    async def _plan(self, problem: Problem) -> Plan:
        try:
            with metrics.PLANS.time():
                return await asyncio.to_thread(plan_orders, problem, self._settings)
        except NoSolutionError as error:
            log.warning("No order is advised, as the portfolio could not be solved: %s", error)
            return Plan()

    async def _on_round(self, sheet: Round) -> None:
        async with self._turn:
            if followed := self._events.of(sheet.event, sheet):
                followed.generator.fair_values.take(sheet)
            elif self._is_ours(sheet):
                self._early_rounds.setdefault(sheet.event, {})[sheet.round] = sheet

    async def _on_message(self, message: Message) -> None:
        if isinstance(message, Forecast) and message.backfill:
            return
        async with self._turn:
            if not (followed := await self._follow(message)):
                return
            fair_values = followed.generator.fair_values
            fair_values.feed.note_delivery(message, datetime.now(UTC))
            await self._move_on(followed, message)
            is_news = followed.generator.take(message)
            if is_news and fair_values.feed.paced:
                await remember(self._store, message, fair_values.games.awaited)
            game = message.game if isinstance(message, AboutGame) else None
            await self._update(followed, everything=game is None, game=game)

    async def _move_on(self, followed: _EventState, message: Message) -> None:
        """Bring a recording up to a message, knowing only what came before it."""
        followed.stamp["observed_at"] = message.observed_at
        if followed.playback:
            for at in followed.playback.steps(message.event_time):
                followed.stamp["event_time"] = at
                await self._update(followed, everything=False)
            followed.stamp["event_time"] = max(message.event_time, followed.stamp["event_time"])

    async def _update(
        self, followed: _EventState, everything: bool, game: str | None = None
    ) -> None:
        stamp, generator, publisher = followed.stamp, followed.generator, followed.publisher
        claim = Claim("event", stamp["event"])
        if renewing := time.monotonic() >= followed.renew_at:
            followed.renew_at = time.monotonic() + _RENEWAL_SECONDS
            followed.resumed &= await self._claims.take(claim)
        if not self._claims.holds(claim):
            return
        if not followed.resumed:
            feed = None if self._live else stamp["feed"]
            generator.signals, followed.resumed = await publisher.resume(feed, self._settings), True
        wall = datetime.now(UTC)
        if self._live:
            stamp["event_time"] = wall
        # A replay that waits for prices waits for plans too, or they would be minutes of play late.
        waits = not (self._live or generator.fair_values.feed.paced)
        output = generator.update(stamp, wall, everything, game, renewing)
        await publisher.send(output, stamp["event_time"])
        if waits and generator.adviser.due:
            problem = generator.adviser.problem()
            generator.adopt(problem, await self._plan(problem))
            await publisher.send(generator.update(stamp, wall), stamp["event_time"])
        elif generator.adviser.due:
            self._plan_is_due.set()
        if portfolio := generator.portfolio(renewing):
            await publisher.send_portfolio(portfolio)

    def _is_ours(self, message: Message) -> bool:
        if self._event is None:
            return message.origin != "live"
        return message.event == self._event and not (self._live and message.origin == "replay")

    async def _follow(self, message: Message) -> _EventState | None:
        """None for another event, or a feed that has been replaced."""
        if not self._is_ours(message):
            return None
        if self._events.is_new(message.event, message):
            self._events.start(message.event, message.feed, await self._start_on(message))
        return self._events.of(message.event, message)

    async def _start_on(self, message: Message) -> _EventState:
        stamp, playback = message.stamp(), None
        if isinstance(self._books, Recording):
            playback = await self._playback(self._books, message)
            source = BookSource(playback.venue, False, playback.shifted, message.origin == "live")
            stamp["origin"] = "replay" if source.beside_live_play else message.origin
        else:
            source = BookSource(self._books.venue)
        generator = SignalGenerator(source, self._file, message.event, self._settings)
        if self._positions:
            generator.adviser.take_positions(self._positions.lines)
        saved = await recall(self._store, message.event)
        early = self._early_rounds.pop(message.event, {})
        if later := {n: sheet for n, sheet in early.items() if sheet.feed > message.feed}:
            self._early_rounds[message.event] = later
        for known in (*early.values(), *saved):
            ahead = playback and known.event_time > message.event_time
            if known.feed == message.feed and (isinstance(known, Round | Game) or not ahead):
                generator.take(known)
        publisher = Publisher(self._bus, self._store, message.event, self._webhook)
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
