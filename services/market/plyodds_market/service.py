"""The market service: joins forecasts with order books, and publishes signals."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field

from plyodds_common import metrics, topics
from plyodds_common.bus import Bus
from plyodds_common.events import Book, Forecast, Message, Stamp, Status
from plyodds_common.service import Service
from plyodds_common.store import Store, store_key
from plyodds_market.books import BookPlayer
from plyodds_market.recording import Recording
from plyodds_market.signals import assess, match_outcomes

log = logging.getLogger(__name__)


@dataclass
class _Watched:
    recording: Recording
    player: BookPlayer
    stamp: Stamp
    forecast: Forecast | None = None
    said: dict[str, object] = field(default_factory=dict)  # the gist of each outcome's last signal


class Market(Service):
    def __init__(self, bus: Bus, store: Store, books_of: Callable[[str], Recording | None]) -> None:
        self._bus, self._store, self._books_of = bus, store, books_of
        self._events: dict[str, _Watched] = {}
        subscription = bus.subscribe("market")
        subscription.on(topics.STATUS, self._on_status).on(topics.FORECASTS, self._on_forecast)

    async def _on_status(self, status: Status) -> None:
        if watched := await self._watched(status):
            await self._update(watched)

    async def _on_forecast(self, forecast: Forecast) -> None:
        if not forecast.backfill and (watched := await self._watched(forecast)):
            self._take(watched, forecast)
            await self._update(watched)

    async def _watched(self, message: Message) -> _Watched | None:
        """None for an event with no books, or a feed that has been replaced."""
        watched = self._events.get(message.event)
        if watched is None or watched.stamp["feed"] < message.feed:
            recording = self._books_of(message.event)
            if recording is None:
                return None
            watched = self._events[message.event] = await self._watch(message, recording)
        if watched.stamp["feed"] != message.feed:
            return None
        stamp = message.stamp()
        stamp["event_time"] = max(message.event_time, watched.stamp["event_time"])
        if watched.recording.synthetic:
            stamp["origin"] = "synthetic"
        watched.stamp = stamp
        return watched

    async def _watch(self, message: Message, recording: Recording) -> _Watched:
        key = store_key(message.event, "analyses:books-start")
        first = await self._store.get(key)
        start = Message.model_validate_json(first) if first else message
        if start.feed != message.feed or not first:  # else we were restarted in mid-round
            start = message
            await self._store.put(key, Message(**message.stamp()).model_dump_json().encode())
        watched = _Watched(recording, BookPlayer(recording, start.event_time), message.stamp())
        if watched.player.shifted:
            log.warning(
                "The books are not from this round's day, so they are played from its start"
            )
        saved = await self._store.get(store_key(message.event, "forecast"))
        forecast = Forecast.model_validate_json(saved) if saved else None
        if forecast and forecast.feed == message.feed and forecast.event_time <= message.event_time:
            self._take(watched, forecast)
        return watched

    def _take(self, watched: _Watched, forecast: Forecast) -> None:
        if watched.forecast is None:
            if unmatched := match_outcomes(watched.recording.outcomes.values(), forecast).unmatched:
                log.warning("No team is named %s, so no signal is given", ", ".join(unmatched))
        elif forecast.produced_at < watched.forecast.produced_at:
            return
        watched.forecast = forecast

    async def _update(self, watched: _Watched) -> None:
        books, stamp, forecast = watched.player.books, watched.stamp, watched.forecast
        for outcome in sorted(watched.player.advance(stamp["event_time"])):
            book = books[outcome]
            bids, asks = book.levels(bids=True), book.levels(bids=False)
            message = Book(**stamp, outcome=outcome, asset=book.asset, bids=bids, asks=asks)
            await self._bus.publish(topics.BOOKS, message)
        if forecast is None:
            return
        for outcome, odds in match_outcomes(
            watched.recording.outcomes.values(), forecast
        ).odds.items():
            signal = assess(stamp, outcome, odds, forecast, books.get(outcome))
            gist = (round(signal.model, 4), signal.bid, signal.ask, signal.withheld, signal.state)
            if watched.said.get(outcome) != gist:
                watched.said[outcome] = gist
                latest = signal.model_dump_json().encode()
                await self._store.put_field(store_key(signal.event, "signals"), outcome, latest)
                await self._bus.publish(topics.SIGNALS, signal)
                if signal.withheld:
                    metrics.WITHHELD.labels(signal.withheld).inc()
