"""The API's answers, each worked out once and shared until the journal outdates it."""

import gzip
import hashlib
import time
from collections import OrderedDict
from dataclasses import dataclass
from functools import cached_property

from starlette.types import ASGIApp, Message, Scope

from plyodds_dashboard import metrics
from plyodds_dashboard.http.api import PREFIX, QUERY
from plyodds_dashboard.journal.index import JournalIndex
from plyodds_dashboard.journal.query import JournalQuery

_KEPT_BYTES = 32 * 2**20
_OVERHEAD_BYTES = 4096  # counted for each answer, so that many small ones are bounded too
_TIMED_SECONDS = 0.5  # how long an answer that depends on the wall clock holds


@dataclass(frozen=True)
class Rendered:
    """A response as it is cached, with the query that says when it is out of date."""

    status: int
    media_type: str
    body: bytes
    query: JournalQuery
    made_at: float

    @cached_property
    def tag(self) -> str:
        return f'W/"{hashlib.blake2b(self.body, digest_size=12).hexdigest()}"'

    @cached_property
    def zipped(self) -> bytes:
        return gzip.compress(self.body, compresslevel=1)


class ResponseCache:
    """The API's rendered responses, by path."""

    def __init__(self, api: ASGIApp, index: JournalIndex) -> None:
        self._api, self._index = api, index
        self._kept: OrderedDict[str, Rendered] = OrderedDict()
        self._kept_bytes = 0

    async def get(self, path: str) -> Rendered:
        """`path` is what follows the API's prefix, with its query."""
        self._index.catch_up()
        known = self._kept.get(path)
        if known and self._holds(known):
            self._kept.move_to_end(path)
            return known
        began = time.perf_counter()
        fresh = await self._render(path)
        metrics.RENDERS.observe(time.perf_counter() - began)
        self._forget(path)
        self._kept[path] = fresh
        self._kept_bytes += len(fresh.body) + _OVERHEAD_BYTES
        while self._kept_bytes > _KEPT_BYTES:
            self._forget(next(iter(self._kept)))
        return fresh

    def _holds(self, known: Rendered) -> bool:
        age = self._index.wall_clock() - known.made_at
        return not known.query.outdated and (not known.query.timed or 0 <= age < _TIMED_SECONDS)

    def _forget(self, path: str) -> None:
        if gone := self._kept.pop(path, None):
            self._kept_bytes -= len(gone.body) + _OVERHEAD_BYTES

    async def _render(self, path: str) -> Rendered:
        route, _, arguments = path.partition("?")
        query = JournalQuery(self._index)
        scope: Scope = {
            "type": "http",
            "method": "GET",
            "path": f"{PREFIX}/{route}",
            "query_string": arguments.encode(),
            "headers": [],
            QUERY: query,
        }
        sent: list[Message] = []

        async def receive() -> Message:
            return {"type": "http.request"}

        async def send(message: Message) -> None:
            sent.append(message)

        await self._api(scope, receive, send)
        start, *parts = sent
        media_type = dict(start["headers"])[b"content-type"].decode()
        body = b"".join(part.get("body", b"") for part in parts)
        return Rendered(start["status"], media_type, body, query, self._index.wall_clock())
