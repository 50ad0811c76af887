"""Polymarket's two REST services: Gamma says what is listed, and the CLOB has the books."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, Self, TypeVar

from pydantic import OnErrorOmit, TypeAdapter

from plyodds_common.errors import InputError
from plyodds_market.model.contracts import Listing
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.http import Host, VenueError, http_client
from plyodds_market.venues.polymarket.gamma import CHESS_TAG, GammaEvent, GammaPage
from plyodds_market.venues.polymarket.wire import PastPrice, PriceHistory, WireBook

T = TypeVar("T")

_MOST_PAGES = 50
_BOOKS_PER_REQUEST = 100
_HISTORY_WINDOW = timedelta(days=15)  # the longest that comes back by the minute

_EVENT, _PAGE = TypeAdapter(GammaEvent), TypeAdapter(GammaPage)
_BOOK, _BOOKS = TypeAdapter(WireBook), TypeAdapter(list[OnErrorOmit[WireBook]])
_HISTORY, _OBJECT = TypeAdapter(PriceHistory), TypeAdapter(dict[str, Any])


class Polymarket:
    """A client of both. `attempts` is how often a request is made while the answer is 429."""

    def __init__(self, settings: MarketSettings, attempts: int = 3) -> None:
        self._http = http_client()
        self._gamma = Host("Polymarket's Gamma", settings.gamma_url, self._http, attempts)
        self._clob = Host("Polymarket's CLOB", settings.clob_url, self._http, attempts)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def event(self, slug: str) -> Listing:
        return (await self._event(slug, _EVENT)).listing()

    async def event_as_sent(self, slug: str) -> dict[str, Any]:
        return await self._event(slug, _OBJECT)

    async def chess_events(self, closed: bool = False, pages: int = _MOST_PAGES) -> list[Listing]:
        query = {"tag_slug": CHESS_TAG, "closed": str(closed).lower()}
        listings: list[Listing] = []
        for _ in range(pages):
            page = await self._gamma.ask("/events/keyset", _PAGE, **query)
            if page is None:
                raise VenueError("Polymarket's Gamma answered /events/keyset with HTTP 404")
            listings += (replace(event.listing(), chosen=False) for event in page.events)
            if not page.next_cursor:
                break
            query["after_cursor"] = page.next_cursor
        return listings

    async def book(self, asset: str) -> BookSnapshot | None:
        book = await self._clob.ask("/book", _BOOK, token_id=asset)
        return book.update() if book else None

    async def books(self, assets: Sequence[str]) -> AsyncIterator[BookSnapshot]:
        """Those that exist, in any order."""
        for start in range(0, len(assets), _BOOKS_PER_REQUEST):
            wanted = assets[start : start + _BOOKS_PER_REQUEST]
            books = await self._clob.ask("/books", _BOOKS, [{"token_id": a} for a in wanted])
            for book in books or ():
                yield book.update()
            for asset in wanted if books is None else ():  # one missing book fails them all
                if snapshot := await self.book(asset):
                    yield snapshot

    async def history(self, asset: str, start: datetime, end: datetime) -> list[PastPrice]:
        """By the minute. Asking for `interval=max` gets nothing so fine of a resolved market."""
        points: dict[int, PastPrice] = {}
        while start < end:
            stop = min(start + _HISTORY_WINDOW, end)
            window = {"startTs": int(start.timestamp()), "endTs": int(stop.timestamp())}
            reply = await self._clob.ask(
                "/prices-history", _HISTORY, market=asset, fidelity=1, **window
            )
            points |= {point.t: point for point in (reply.history if reply else ())}
            start = stop
        return [points[second] for second in sorted(points)]

    async def _event(self, slug: str, shape: TypeAdapter[T]) -> T:
        event = await self._gamma.ask(f"/events/slug/{slug}", shape)
        if event is None:
            raise InputError(f"Polymarket has no event {slug!r}{await self._what_there_is()}")
        return event

    async def _what_there_is(self) -> str:
        try:
            slugs = [each.slug for each in await self.chess_events() if not each.is_game]
        except VenueError:
            return ""
        return f"; its open chess events are {', '.join(slugs)}" if slugs else ""
