"""The Lc0 worker: shows the newest position of each board in focus to a network."""

import asyncio
import logging
from collections.abc import Callable

from plyodds_common.bus.base import Bus
from plyodds_common.messages import Analysis, Game, topics
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_engine.focus_feed import subscribe_focus
from plyodds_engine.lc0.backends import NetBackend
from plyodds_engine.scheduling.focus import FocusSelector
from plyodds_engine.scheduling.net_queue import NetQueue

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 0.1


class Lc0Worker(Service):
    """The service that turns the positions in focus into a network's analyses.

    Nothing waits for it: a board that it misses stays at the light tier.
    """

    def __init__(
        self,
        bus: Bus,
        backend: NetBackend,
        settings: Settings,
        overloaded: Callable[[], bool] = lambda: False,
    ) -> None:
        self._bus, self._backend, self._overloaded = bus, backend, overloaded
        self._selector = FocusSelector(settings.focus_boards, settings.watch)
        self._queue = NetQueue()
        self._revisions: dict[str, int] = {}
        self._news = asyncio.Event()
        bus.subscribe("engine-lc0", on_rebalance=self._selector.keep).on(
            topics.GAMES, self._on_game
        )
        subscribe_focus(bus, "engine-lc0", self._selector, self._news.set)

    async def run(self) -> None:
        log.info("Network: %s", self._backend.description)
        try:
            while True:
                await self._news.wait()
                if self._backend.back_off.resting or (self._backend.on_cpu and self._overloaded()):
                    await asyncio.sleep(_PAUSE_SECONDS)
                else:
                    self._news.clear()
                    await self._view_due_positions()
        finally:
            await self._backend.stop()

    async def _on_game(self, game: Game) -> None:
        if game.revision >= self._revisions.get(game.key, 0):
            self._revisions[game.key] = game.revision
            self._selector.on_game(game)
            self._news.set()

    async def _view_due_positions(self) -> None:
        jobs = self._queue.due(self._selector.with_spare_time(), self._backend.batch)
        for job, view in zip(jobs, await self._backend.view(jobs), strict=True):
            self._news.set()
            self._queue.finish(job, failed=view is None)
            if view:
                analysis = Analysis(
                    **job.game.stamp(),
                    game=job.game.game,
                    ply=len(job.game.moves),
                    line=job.line,
                    engine=self._backend.name,
                    search=None,
                    net=view,
                )
                await self._bus.publish(topics.ANALYSES, analysis)
