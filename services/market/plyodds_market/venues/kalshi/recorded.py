"""Kalshi's replies in a file: a series and its events, then books, changes or candles."""

import logging
from dataclasses import replace
from decimal import Decimal
from typing import Any

from plyodds_common.errors import InputError
from plyodds_market.model.updates import BookDelta, BookSnapshot, Settlement
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.kalshi.wire import (
    BookReply,
    Candles,
    Event,
    Series,
    SocketBook,
    SocketChange,
)
from plyodds_market.venues.recorded.recording import Recorder

log = logging.getLogger(__name__)

_NOT_ABOUT_BOOKS = ("subscribed", "unsubscribed", "ok", "ticker", "trade")


class KalshiReader:
    """Hands a recorder what Kalshi's messages say."""

    def __init__(self, recorder: Recorder, settings: MarketSettings) -> None:
        self._recorder, self._depth = recorder, Decimal(str(settings.history_depth))
        self._series: dict[str, Series] = {}  # by ticker, as are the rest
        self._events: dict[str, Event] = {}
        self._books: dict[str, BookSnapshot] = {}  # as the changes so far leave them
        self._untimed: list[BookSnapshot] = []
        self._now = 0  # in epoch ms
        self._numbers: dict[str, int] = {}  # of the last message, by subscription
        self._gaps = 0

    def read(self, message: dict[str, Any]) -> bool:
        """False for a message of no kind that we know."""
        if isinstance(number := message.get("seq"), int):
            subscription = str(message.get("sid"))
            self._gaps += number > self._numbers.get(subscription, number) + 1
            self._numbers[subscription] = number
        if isinstance(event := message.get("event"), dict) and "event_ticker" in event:
            return self.read(event | {"markets": event.get("markets") or message.get("markets")})
        if "event_ticker" in message and "ticker" not in message:
            self._add_event(Event.model_validate(message))
        elif isinstance(message.get("series"), dict):
            series = Series.model_validate(message["series"])
            self._series[series.ticker] = series
        elif "candlesticks" in message:
            self._add_candles(Candles.model_validate(message))
        elif "orderbook_fp" in message:
            reply = BookReply.model_validate(message)
            self._add_book(reply.orderbook_fp.book(_whose(reply.ticker)), reply.timestamp)
        elif message.get("type") == "orderbook_snapshot":
            bids = SocketBook.model_validate(message.get("msg"))
            self._add_book(bids.book(bids.market_ticker))
        elif message.get("type") == "orderbook_delta":
            self._add_change(SocketChange.model_validate(message.get("msg")))
        else:
            return message.get("type") in _NOT_ABOUT_BOOKS
        return True

    def finish(self) -> None:
        """An event's own prices are of an unknown time, so they count only if nothing has one."""
        timed = self._recorder.timed
        for event in self._events.values():
            self._recorder.add_listing(event.listing(self._series.get(event.series)))
            for market in event.markets:
                ticker, payout, at = market.ticker, market.payout, market.settlement_ts
                if timed and at and payout is not None:
                    paid = Settlement((ticker,), ticker, payout=payout)
                    self._recorder.add_at(int(1000 * at.timestamp()), paid)
                elif not timed and ticker not in self._books and market.yes_ask_dollars:
                    self._add_book(market.best_levels())
        self._move_on(self._now)
        if self._gaps:
            log.warning("Kalshi's messages skip a number %d times: some may be lost", self._gaps)

    def _add_event(self, event: Event) -> None:
        """A market that it lists again keeps its place."""
        known = self._events.get(event.event_ticker, event)
        markets = {market.ticker: market for market in (*known.markets, *event.markets)}
        self._events[event.event_ticker] = event.model_copy(
            update={"markets": tuple(markets.values())}
        )

    def _add_candles(self, candles: Candles) -> None:
        ticker = _whose(candles.ticker)
        for candle in candles.candlesticks:
            self._recorder.add_at(1000 * candle.end_period_ts, candle.book(ticker, self._depth))

    def _add_book(self, book: BookSnapshot, ms: int | None = None) -> None:
        self._books[book.asset] = book
        self._untimed.append(book)
        if ms:
            self._move_on(ms)

    def _move_on(self, ms: int) -> None:
        """A book with no time gets the next one, so that it is not seen early."""
        self._now = ms
        for book in self._untimed:
            self._recorder.add_at(ms, book)
        self._untimed.clear()

    def _add_change(self, sent: SocketChange) -> None:
        book = self._books.get(sent.market_ticker)
        if book is None or (change := sent.change(book)).size < 0:
            raise InputError(f"{sent.market_ticker} has no such shares, so a message is missing")
        level = {change.price: change.size}
        self._books[book.asset] = (
            replace(book, bids={**book.bids, **level})
            if change.side == "bid"
            else replace(book, asks={**book.asks, **level})
        )
        ms = sent.ts_ms or (int(1000 * sent.ts.timestamp()) if sent.ts else 0)
        self._move_on(max(ms, self._now))
        self._recorder.add_at(self._now, BookDelta((change,)))


def _whose(ticker: str | None) -> str:
    if ticker is None:
        raise InputError('Kalshi\'s reply needs a "ticker" beside it, to say whose it is')
    return ticker
