"""Fetching one page of Chess-Results, within the budget."""

import asyncio
import re
import time
from collections.abc import Callable
from typing import Self

import httpx

from plyodds_common.errors import InputError
from plyodds_ingest.chess_results.grid import Grid, read_grid
from plyodds_ingest.chess_results.model import ART, PageId
from plyodds_ingest.chess_results.request_budget import RequestBudget
from plyodds_ingest.http import SourceError, open_client, request, whole_body
from plyodds_ingest.settings import SourceSettings, source_cache

SOURCE = "Chess-Results"

_MOST_REDIRECTS = 2
_REFUSALS = (httpx.codes.FORBIDDEN, httpx.codes.TOO_MANY_REQUESTS)


def tournament_number(address: str | int) -> int:
    found = re.search(r"^(\d{1,9})$|tnr(\d{1,9})\b", str(address).strip(), re.I)
    if not found:
        raise InputError(
            f"{address} is not the number or address of a Chess-Results tournament, "
            "which is like https://chess-results.com/tnr1469895.aspx"
        )
    return int(found[1] or found[2])


class ChessResults:
    """A client of the site, which stays with the mirror that it was last sent to."""

    def __init__(self, settings: SourceSettings, clock: Callable[[], float] = time.time) -> None:
        self.clock, self.folder = clock, source_cache(settings.chess_results_url)
        self._budget = RequestBudget(
            self.folder, settings.chess_results_budget, settings.chess_results_gap_seconds
        )
        self._client = open_client(settings.chess_results_url)
        self._home = self._mirror = self._client.base_url

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def fetch(self, tournament: int, page: PageId) -> tuple[bytes, Grid]:
        kind, number = page
        # Without `zeilen` a list stops at 150 rows; `turdet` and `flag` fix the layout.
        which = f"art={ART[kind]}" + f"&rd={number}" * bool(number)
        query = f"lan=1&{which}&turdet=YES&flag=30&zeilen=99999"
        url = self._mirror.join(f"tnr{tournament}.aspx?{query}")
        if node := self._mirror.params.get("SNode"):  # the mirror may redirect again without it
            url = url.copy_add_param("SNode", node)
        self._mirror = self._home  # should this one fail
        url, body, grid = await self._ask(url)
        if grid.details_form:
            url, body, grid = await self._ask(url, grid.details_form)
        self._mirror = url  # going straight there halves the requests
        return body, grid

    async def _ask(
        self, url: httpx.URL, form: dict[str, str] | None = None
    ) -> tuple[httpx.URL, bytes, Grid]:
        for _ in range(_MOST_REDIRECTS + 1):
            await asyncio.sleep(self._budget.spend(self.clock()))
            method = "POST" if form else "GET"
            async with request(SOURCE, self._client, url, method, data=form) as reply:
                body = await whole_body(SOURCE, reply)
            if not reply.has_redirect_location:
                return url, body, await self._grid(url, reply.status_code, body)
            url, form = url.join(reply.headers["location"]), None
            if not f".{url.host}".endswith(f".{self._home.host}"):
                raise SourceError(f"{SOURCE} sends us to another site, {url.host}")
        raise SourceError(f"{SOURCE} redirects too often")

    async def _grid(self, url: httpx.URL, status: int, body: bytes) -> Grid:
        if status in _REFUSALS:
            raise self._budget.stop_dead()
        if status != httpx.codes.OK:
            raise SourceError(f"{SOURCE} answered {status} to {url.path}", status)
        grid = await asyncio.to_thread(read_grid, body)
        if grid.limit_reached:
            raise self._budget.stop_dead()
        return grid
