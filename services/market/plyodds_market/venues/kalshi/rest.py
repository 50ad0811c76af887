"""Kalshi's REST service, as far as it answers without a key."""

from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Annotated, Self, TypeVar

from pydantic import TypeAdapter

from plyodds_common.errors import InputError
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.http import Host, VenueError, http_client
from plyodds_market.venues.kalshi.wire import (
    BookReply,
    Candle,
    Candles,
    Event,
    ExchangeStatus,
    Market,
    NoneAsEmpty,
    Series,
)
from plyodds_market.venues.wire import Wire

T = TypeVar("T")

_MOST_PAGES = 50
_EVENTS_A_PAGE, _MARKETS_A_PAGE = 200, 1000
_HISTORY_WINDOW = timedelta(days=3)  # a request for over 5,000 minutes is refused


class _Page(Wire):
    events: Annotated[tuple[Event, ...], NoneAsEmpty] = ()
    markets: Annotated[tuple[Market, ...], NoneAsEmpty] = ()
    cursor: str | None = None


class _OneEvent(Wire):
    event: Event


class _OneSeries(Wire):
    series: Series


class _AllSeries(Wire):
    series: Annotated[tuple[Series, ...], NoneAsEmpty]


_PAGE, _EVENT, _STATUS = TypeAdapter(_Page), TypeAdapter(_OneEvent), TypeAdapter(ExchangeStatus)
_SERIES, _ALL_SERIES = TypeAdapter(_OneSeries), TypeAdapter(_AllSeries)
_BOOK, _CANDLES = TypeAdapter(BookReply), TypeAdapter(Candles)


class Kalshi:
    """A client. `attempts` is how often a request is made while the answer is 429."""

    def __init__(self, settings: MarketSettings, attempts: int = 3) -> None:
        self._http, pause = http_client(), 1 / settings.kalshi_requests_per_second
        self._host = Host("Kalshi", settings.kalshi_url, self._http, attempts, pause)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def status(self) -> ExchangeStatus:
        return await self._expect("/exchange/status", _STATUS)

    async def series(self, ticker: str) -> Series | None:
        reply = await self._host.ask(f"/series/{ticker}", _SERIES)
        return reply.series if reply else None

    async def chess_series(self) -> tuple[Series, ...]:
        return (await self._expect("/series", _ALL_SERIES, category="Sports", tags="Chess")).series

    async def open_events(self, series: str) -> list[Event]:
        pages = self._pages("/events", series_ticker=series, status="open", limit=_EVENTS_A_PAGE)
        return [event async for page in pages for event in page.events]

    async def events(self, ticker: str) -> list[Event]:
        """That event, or that series' open ones. Their markets are read apart."""
        if reply := await self._host.ask(f"/events/{ticker}", _EVENT):
            return [reply.event]
        series = ticker.partition("-")[0]
        events = await self.open_events(series)
        if events and series == ticker:
            return events
        others = ", ".join(each.event_ticker for each in events)
        raise InputError(
            f"Kalshi has no event, and no series with an open one, that is called {ticker!r}"
            + f"; its series has {others}" * bool(others)
        )

    async def with_markets(self, event: Event, archived: bool = False) -> Event:
        """Markets move to the archive some months after they are settled."""
        query: dict[str, str | int] = {"event_ticker": event.event_ticker, "limit": _MARKETS_A_PAGE}
        markets: dict[str, Market] = {}
        for path in ["/historical/markets"] * archived + ["/markets"]:
            async for page in self._pages(path, **query):
                markets |= {market.ticker: market for market in page.markets}
        return event.model_copy(update={"markets": tuple(markets[t] for t in sorted(markets))})

    async def book(self, ticker: str) -> BookSnapshot | None:
        reply = await self._host.ask(f"/markets/{ticker}/orderbook", _BOOK)
        return reply.orderbook_fp.book(ticker) if reply else None

    async def candles(
        self, series: str, ticker: str, start: datetime, end: datetime
    ) -> list[Candle]:
        """By the minute. One in which nothing happened has none."""
        candles: dict[int, Candle] = {}
        places = [f"/series/{series}/markets/{ticker}", f"/historical/markets/{ticker}"]
        while start < end and places:
            stop = min(start + _HISTORY_WINDOW, end)
            window = {"start_ts": int(start.timestamp()), "end_ts": int(stop.timestamp())}
            path = f"{places[0]}/candlesticks"
            if reply := await self._host.ask(path, _CANDLES, period_interval=1, **window):
                candles |= {candle.end_period_ts: candle for candle in reply.candlesticks}
                start = stop
            else:
                del places[0]
        return [candles[second] for second in sorted(candles)]

    async def _pages(self, path: str, **query: str | int) -> AsyncIterator[_Page]:
        for _ in range(_MOST_PAGES):
            yield (page := await self._expect(path, _PAGE, **query))
            if not page.cursor:
                return
            query["cursor"] = page.cursor
        raise VenueError(f"Kalshi's reply to {path} goes on for over {_MOST_PAGES} pages")

    async def _expect(self, path: str, shape: TypeAdapter[T], **query: str | int) -> T:
        reply = await self._host.ask(path, shape, **query)
        if reply is None:
            raise VenueError(f"Kalshi answered {path} with HTTP 404")
        return reply
