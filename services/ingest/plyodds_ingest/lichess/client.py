"""Requests to Lichess, within its limits."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Self, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, ValidationError

from plyodds_common.errors import InputError
from plyodds_ingest.http import SourceError, chunks, open_client, request, whole_body
from plyodds_ingest.lichess.wire import (
    FidePlayer,
    RoundReply,
    SearchResults,
    Top,
    Tour,
    read_address,
)
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.reader import PgnStream
from plyodds_ingest.settings import SourceSettings

SOURCE = "Lichess"
PAUSE_SECONDS = 60.0  # after a 429, whatever its Retry-After says

Reply = TypeVar("Reply", bound=BaseModel)
OnGames = Callable[[list[PgnGame]], Awaitable[None]]

_JSON_A_MINUTE = {True: 60, False: 10}  # with a token, half its allowance; and without
_STREAM_TIMEOUT = httpx.Timeout(75, connect=10)  # a space comes after each silent minute


class Lichess:
    """A client of Lichess's broadcast API, which makes one request at a time beside streams."""

    def __init__(self, settings: SourceSettings, pause: float = PAUSE_SECONDS) -> None:
        self.pause = pause
        self._has_token = settings.token is not None
        headers = {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
        self._client = open_client(settings.lichess_url, headers)
        self._one_at_a_time = asyncio.Lock()
        self._paused_until = 0.0
        self._json_times: deque[float] = deque(maxlen=_JSON_A_MINUTE[self._has_token])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def tour(self, address: str) -> Tour:
        """From its id or address, or the address of one of its rounds."""
        found = read_address(address)
        tour = found.id
        if found.of_round:
            tour = (await self._json(f"/api/broadcast/-/-/{found.id}", RoundReply)).tour.id
        return await self._json(f"/api/broadcast/{tour}", Tour)

    async def delay(self, round_id: str) -> float:
        """The seconds by which Lichess holds back a round's moves."""
        own = (await self._json(f"/api/broadcast/-/-/{round_id}", RoundReply)).round
        return (own and own.delay) or 0

    async def top(self) -> Top:
        return await self._json("/api/broadcast/top", Top)

    async def search(self, words: str) -> SearchResults:
        return await self._json(f"/api/broadcast/search?{urlencode({'q': words})}", SearchResults)

    async def web_page(self, path: str) -> str:
        """A page's text, or the address that it redirects to."""
        async with self._one_at_a_time, self._get(path, redirect_is_answer=True) as reply:
            body = await whole_body(SOURCE, reply)
        return reply.headers.get("location") or body.decode(errors="replace")

    async def birth_year(self, fide_id: int) -> int | None:
        try:
            return (await self._json(f"/api/fide/player/{fide_id}", FidePlayer)).year
        except SourceError as error:
            if error.status == httpx.codes.NOT_FOUND:
                return None
            raise

    async def export(self, round_id: str, on_games: OnGames) -> None:
        """Games are handed over as they come, since a round takes seconds to arrive."""
        path = f"/api/broadcast/round/{round_id}.pgn"
        async with self._one_at_a_time, self._get(path) as reply:
            if "html" in reply.headers.get("content-type", ""):
                raise SourceError(f"{SOURCE} sent a web page for {path}")
            await _read_games(path, chunks(SOURCE, reply), on_games)

    async def stream(self, path: str, on_open: Callable[[], None], on_games: OnGames) -> None:
        """Returns if Lichess closes it."""
        async with self._get(path, timeout=_STREAM_TIMEOUT) as reply:
            on_open()
            await _read_games(path, reply.aiter_bytes(), on_games)

    async def _json(self, path: str, shape: type[Reply]) -> Reply:
        times = self._json_times
        while len(times) == times.maxlen and (wait := times[0] + 60 - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        times.append(time.monotonic())
        async with self._one_at_a_time, self._get(path) as reply:
            body = await whole_body(SOURCE, reply)
        try:
            return shape.model_validate_json(body)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "it"
            raise SourceError(
                f"{SOURCE}'s reply to {path} is not as expected ({where}: {first['msg']})"
            ) from None

    @contextlib.asynccontextmanager
    async def _get(
        self, path: str, redirect_is_answer: bool = False, **more: httpx.Timeout
    ) -> AsyncIterator[httpx.Response]:
        while (wait := self._paused_until - time.monotonic()) > 0:
            await asyncio.sleep(wait)
        async with request(SOURCE, self._client, path, "GET", **more) as reply:
            if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
                self._paused_until = time.monotonic() + self.pause
            redirected = redirect_is_answer and reply.has_redirect_location
            if reply.status_code != httpx.codes.OK and not redirected:
                raise SourceError(self._refusal(path, reply.status_code), reply.status_code)
            yield reply

    def _refusal(self, path: str, status: int) -> str:
        advice = "" if self._has_token else "; set PLYODDS_LICHESS_TOKEN (scope study:read)"
        if status == httpx.codes.TOO_MANY_REQUESTS:
            return f"{SOURCE} asks us to slow down, for {self.pause:.0f} s{advice}"
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            advice = advice or "; the round is private, or PLYODDS_LICHESS_TOKEN is not valid"
            return f"{SOURCE} refuses {path} ({status}){advice}"
        if status == httpx.codes.NOT_FOUND:
            return f"{SOURCE} has no {path}"
        return f"{SOURCE} answered {status} to {path}"


async def _read_games(path: str, body: AsyncIterator[bytes], on_games: OnGames) -> None:
    text = PgnStream(f"{SOURCE}'s {path}")
    try:
        async for chunk in body:
            if games := text.feed(chunk):
                await on_games(games)
        if games := text.close():
            await on_games(games)
    except InputError as error:
        raise SourceError(str(error)) from None
