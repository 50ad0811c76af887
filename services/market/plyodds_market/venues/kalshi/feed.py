"""Keeping Kalshi's listings and books current by polling, since its socket needs a key."""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from plyodds_market import metrics
from plyodds_market.model.contracts import KALSHI
from plyodds_market.model.state import VenueState
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.base import Failures
from plyodds_market.venues.http import KeyNeededError
from plyodds_market.venues.kalshi.polled_book import PolledBook
from plyodds_market.venues.kalshi.rest import Kalshi
from plyodds_market.venues.kalshi.wire import Event, ExchangeStatus, Series, ticker_of

log = logging.getLogger(__name__)

_NEVER = datetime.min.replace(tzinfo=UTC)
_DEPTH = "depth"


class KalshiFeed:
    """Kalshi as a venue: the events at `addresses`, and the open events of any series there.

    Each poll reads every market's state and best levels. The time left goes on depth.
    """

    def __init__(
        self,
        addresses: Sequence[str],
        settings: MarketSettings,
        venue: VenueState,
        news: asyncio.Event,
    ) -> None:
        self.venue, self.news, self._settings = venue, news, settings
        venue.connections[KALSHI] = False
        self._read_at = dict.fromkeys(map(ticker_of, addresses), -math.inf)
        self._events: dict[str, tuple[Event, Series | None]] = {}  # by ticker, as are the books
        self._books: dict[str, PolledBook] = {}
        self._failures = Failures()
        self._depth_is_open = True

    async def run(self) -> None:
        async with Kalshi(self._settings, attempts=1) as kalshi:
            while True:
                next_poll = time.monotonic() + self._settings.kalshi_poll_seconds
                await self._read_events(kalshi)
                await self._poll(kalshi)
                with self._failures.trying(_DEPTH):
                    await self._read_depth(kalshi, next_poll)
                await asyncio.sleep(next_poll - time.monotonic())

    async def _read_events(self, kalshi: Kalshi) -> None:
        """Their titles and fees, which seldom change."""
        for ticker, read_at in self._read_at.items():
            if time.monotonic() - read_at >= self._settings.relist_seconds:
                with self._failures.trying(f"event {ticker}"):
                    events = await kalshi.events(ticker)
                    series = await kalshi.series(events[0].series)
                    self._events |= {event.event_ticker: (event, series) for event in events}
                    self._read_at[ticker] = time.monotonic()

    async def _poll(self, kalshi: Kalshi) -> None:
        status, heard = None, 0
        with self._failures.trying("status"):
            status = await kalshi.status()
        for ticker, (event, series) in self._events.items():
            if status and await self._poll_event(kalshi, event, series, status):
                heard += 1
            elif listing := self.venue.listings.get(ticker):
                self._forget([contract.asset for contract in listing.contracts])
        all_found = -math.inf not in self._read_at.values()
        self.venue.connections[KALSHI] = connected = all_found and heard == len(self._events)
        metrics.VENUE_CONNECTED.labels(KALSHI).set(connected)
        self.news.set()

    async def _poll_event(
        self, kalshi: Kalshi, event: Event, series: Series | None, status: ExchangeStatus
    ) -> bool:
        with self._failures.trying(f"markets of {event.event_ticker}"):
            asked_at = datetime.now(UTC)
            event = await kalshi.with_markets(event)
            self.venue.apply(event.listing(series, status), asked_at)
            for market in event.markets:
                best = market.best_levels()
                book = self._books.setdefault(market.ticker, PolledBook(best, asked_at, asked_at))
                book.take_best(best, asked_at)
                self._publish(book)
            return True
        return False

    async def _read_depth(self, kalshi: Kalshi, until: float) -> None:
        """First where the best levels have changed, and then where it is oldest."""
        due = datetime.now(UTC) - timedelta(seconds=self._settings.book_check_seconds)
        trading = (self._books[t] for t in self.venue.trading(KALSHI) if t in self._books)
        wanted = [
            book
            for book in trading
            if self._depth_is_open
            and (book.best.bids or book.best.asks)
            and (not book.agrees or (book.depth_at or _NEVER) < due)
        ]
        # Of a large field most have an ask alone, and so no signal.
        wanted.sort(
            key=lambda b: (not (b.best.bids and b.best.asks), b.agrees, b.depth_at or _NEVER)
        )
        for book in wanted:
            asked_at = datetime.now(UTC)
            try:
                book.depth, book.depth_at = await kalshi.book(book.best.asset), asked_at
            except KeyNeededError as error:
                log.warning("%s, so only the best bid and ask of each market are read", error)
                self._depth_is_open = False
                return
            self._publish(book)
            if time.monotonic() >= until:
                return

    def _publish(self, book: PolledBook) -> None:
        keep = timedelta(seconds=self._settings.stale_book_seconds)
        self.venue.observe(*book.current(keep), datetime.now(UTC))
        self.news.set()

    def _forget(self, tickers: Sequence[str]) -> None:
        if any(map(self.venue.in_sync, tickers)):
            metrics.RESYNCS.labels("failed_poll").inc()
        self.venue.doubt(tickers)
        for ticker in tickers:
            self._books.pop(ticker, None)
