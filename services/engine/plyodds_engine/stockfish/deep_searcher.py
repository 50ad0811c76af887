"""Running the searches of spare time, at the lowest priority, so that a probe never waits."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from plyodds_common.bus.base import Bus
from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Analysis, Game, Lookahead, Search, Stamp, topics
from plyodds_common.settings import Settings
from plyodds_engine.scheduling.deepening import DeepJob, DeepSearchScheduler, Task, open_children
from plyodds_engine.scheduling.move_choice import shipped_move_choice
from plyodds_engine.stockfish.pool import Pool

_IDLE_SECONDS = 0.5
_LOOKAHEAD_SECONDS = 2  # between two reports of a board's likely moves


class DeepSearcher:
    """The part of the Stockfish worker that deepens the boards in focus and their likely moves."""

    def __init__(self, bus: Bus, probing: Pool, settings: Settings) -> None:
        self._bus, self._probing = bus, probing
        self._pool = Pool(probing.program, probing.size, probing.kind, True, settings.syzygy)
        self._scheduler = DeepSearchScheduler(settings.deep_nodes, shipped_move_choice())
        self._stops: dict[DeepJob, asyncio.Event] = {}
        self._news = asyncio.Event()

    def follow(self, game: Game) -> None:
        self._scheduler.follow(game)

    def wake(self) -> None:
        self._news.set()

    async def publish_pondered(self, game: Game, ply: int) -> None:
        """Call it just before a probe is published, so that the ply's first price is deep."""
        if search := self._scheduler.deepest(game, ply):
            await self._publish(game, ply, search)

    async def run(
        self, in_focus: Callable[[], Sequence[Game]], probing: Callable[[], bool]
    ) -> None:
        """`in_focus` gives the games to work on. Nothing is started while `probing`."""
        while not (self._probing.name and in_focus()):
            await self._wait_for_news()
        async with self._pool, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._report_lookaheads())
            while True:
                if not probing():
                    plan = self._scheduler.plan(in_focus(), self._pool.size)
                    for job in plan.stop:
                        self._stops[job].set()
                    for job in plan.start:
                        self._stops[job] = asyncio.Event()
                        tasks.create_task(self._do(job))
                await self._wait_for_news()

    async def _wait_for_news(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_IDLE_SECONDS):
                await self._news.wait()
        self._news.clear()

    async def _do(self, job: DeepJob) -> None:
        scheduler, start_fen, moves = self._scheduler, job.start_fen, job.node.moves
        game = search = None
        if job.task is Task.RANK:
            scheduler.finish_ranking(job, await self._pool.rank_moves(start_fen, moves))
        elif job.task is Task.PROBE:  # by the probing engines, which have no tables
            children = open_children(job.node)
            probes = [await self._probing.search(start_fen, child.moves) for child in children]
            scheduler.finish_probes(job, probes)
        else:
            search = await self._pool.search(start_fen, moves, job.nodes, self._stops[job])
            game = scheduler.finish_search(job, search)
        del self._stops[job]
        self.wake()
        if game and search:
            await self._publish(game, len(moves), search)

    async def _report_lookaheads(self) -> None:
        while True:
            for game, line, continuations in self._scheduler.changed_continuations():
                lookahead = Lookahead(
                    **_stamp_now(game),
                    game=game.game,
                    ply=len(game.moves),
                    line=line,
                    engine=self._pool.name,
                    continuations=continuations,
                )
                await self._bus.publish(topics.LOOKAHEAD, lookahead)
            await asyncio.sleep(_LOOKAHEAD_SECONDS)

    async def _publish(self, game: Game, ply: int, search: Search) -> None:
        analysis = Analysis(
            **_stamp_now(game),
            game=game.game,
            ply=ply,
            line=line_hashes(game.start_fen, game.moves[:ply])[-1],
            engine=self._pool.name,
            search=search,
        )
        await self._bus.publish(topics.ANALYSES, analysis)


def _stamp_now(game: Game) -> Stamp:
    """The news is the search, and not the move."""
    stamp = game.stamp()
    stamp["observed_at"] = datetime.now(UTC)
    return stamp
