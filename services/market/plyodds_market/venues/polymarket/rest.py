"""Polymarket's two REST services: Gamma says what is listed, and the CLOB has the books."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, Self, TypeVar

import httpx
from pydantic import OnErrorOmit, TypeAdapter, ValidationError
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.runtime.retry import last_result
from plyodds_market.model.contracts import Listing
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.polymarket.gamma import CHESS_TAG, GammaEvent, GammaPage
from plyodds_market.venues.polymarket.wire import PastPrice, PriceHistory, WireBook, first_fault

T = TypeVar("T")

_TIMEOUT_SECONDS = 10
_USUAL_BACK_OFF, _LONGEST_BACK_OFF = 10, 300
_MOST_PAGES = 50
_BOOKS_PER_REQUEST = 100
_HISTORY_WINDOW = timedelta(days=15)  # the longest that comes back by the minute

_EVENT, _PAGE = TypeAdapter(GammaEvent), TypeAdapter(GammaPage)
_BOOK, _BOOKS = TypeAdapter(WireBook), TypeAdapter(list[OnErrorOmit[WireBook]])
_HISTORY, _OBJECT = TypeAdapter(PriceHistory), TypeAdapter(dict[str, Any])


class VenueError(UnreachableError):
    """Polymarket did not answer, or not as expected."""


class _Host:
    def __init__(self, name: str, url: str, http: httpx.AsyncClient, attempts: int) -> None:
        self._name, self._url, self._http, self._attempts = name, url, http, attempts
        self._quiet_until = 0.0

    async def ask(
        self, path: str, shape: TypeAdapter[T], body: object = None, **query: str | int
    ) -> T | None:
        """None for a 404."""
        retrying = AsyncRetrying(
            retry=retry_if_result(self._keeps_us_waiting),
            stop=stop_after_attempt(self._attempts),
            retry_error_callback=last_result,
        )
        reply: httpx.Response = await retrying(self._request, path, body, query)
        if reply.status_code == httpx.codes.NOT_FOUND:
            return None
        if not reply.is_success:
            raise VenueError(f"{self._name} answered {path} with HTTP {reply.status_code}")
        try:
            return shape.validate_json(reply.content)
        except ValidationError as error:
            cause = first_fault(error)
            raise VenueError(f"{self._name}'s reply to {path} is unreadable: {cause}") from error

    def _keeps_us_waiting(self, reply: httpx.Response) -> bool:
        """After a 429, every request to this host waits as long as it asks."""
        if refused := reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
            wait = reply.headers.get("retry-after", "")
            seconds = min(int(wait), _LONGEST_BACK_OFF) if wait.isdecimal() else _USUAL_BACK_OFF
            self._quiet_until = time.monotonic() + seconds
        return refused

    async def _request(
        self, path: str, body: object, query: dict[str, str | int]
    ) -> httpx.Response:
        await asyncio.sleep(max(self._quiet_until - time.monotonic(), 0))
        try:
            async with asyncio.timeout(_TIMEOUT_SECONDS):  # httpx would sit through a trickle
                method = "GET" if body is None else "POST"
                return await self._http.request(method, self._url + path, params=query, json=body)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            cause = str(error) or "no answer"
            raise VenueError(f"cannot reach {self._name} at {self._url} ({cause})") from error


class Polymarket:
    """A client of both. `attempts` is how often a request is made while the answer is 429."""

    def __init__(self, settings: MarketSettings, attempts: int = 3) -> None:
        self._http = httpx.AsyncClient(timeout=None, headers={"user-agent": "plyodds"})
        self._gamma = _Host("Polymarket's Gamma", settings.gamma_url, self._http, attempts)
        self._clob = _Host("Polymarket's CLOB", settings.clob_url, self._http, attempts)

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
