"""What the market service needs of the venues that trade now."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Protocol

from plyodds_common.errors import PlyoddsError
from plyodds_market import metrics
from plyodds_market.model.state import VenueState

log = logging.getLogger(__name__)


class VenueFeed(Protocol):
    """Keeps its own listings in `venue` current while it runs, and sets `news` after each change.

    It must `doubt` any book that may have missed a change, confirm the quiet ones, and keep its
    entry in `venue.connections` true.
    """

    venue: VenueState
    news: asyncio.Event

    async def run(self) -> None: ...


class JoinedFeeds:
    """Several venues' feeds as one. Each is made with the state and the event that they share."""

    def __init__(self, makers: Iterable[Callable[[VenueState, asyncio.Event], VenueFeed]]) -> None:
        self.venue, self.news = VenueState(), asyncio.Event()
        self._feeds = [make(self.venue, self.news) for make in makers]

    async def run(self) -> None:
        metrics.BOOK_AGE.set_function(lambda: self.venue.stalest(datetime.now(UTC)))
        async with asyncio.TaskGroup() as tasks:
            for feed in self._feeds:
                tasks.create_task(feed.run())


class Failures:
    """The requests that fail just now. Each is told once, and then put up with until it ends."""

    def __init__(self) -> None:
        self.current: set[str] = set()

    @contextlib.contextmanager
    def trying(self, what: str) -> Iterator[None]:
        try:
            yield
        except PlyoddsError as error:
            if what not in self.current:
                log.warning("%s; trying again", error)
            self.current.add(what)
        else:
            self.current.discard(what)
