"""Several Stockfish processes, lent out one search at a time."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Self

from plyodds_common.messages import PROBE_NODES, THREE_LINES, Search
from plyodds_engine.stockfish.engine import ANSWER_SECONDS, Stockfish
from plyodds_engine.uci.parse import RankedMove

log = logging.getLogger(__name__)


class Pool:
    """Stockfish processes that all make the search named `kind`.

    While no process works, every search is None at once.
    """

    def __init__(
        self,
        program: str | None,
        size: int,
        kind: str = THREE_LINES,
        background: bool = False,
        syzygy: str | None = None,
        seconds: float = ANSWER_SECONDS,
    ) -> None:
        self.program, self.size, self.kind = program, size, kind
        self._engines = (
            [Stockfish(program, kind, background, syzygy, seconds) for _ in range(size)]
            if program
            else []
        )
        self._idle = list(self._engines)
        self._turns, self._returned = asyncio.Semaphore(size), asyncio.Event()

    @property
    def name(self) -> str | None:
        """None until a process has started."""
        return next((engine.name for engine in self._engines if engine.name), None)

    async def __aenter__(self) -> Self:
        try:
            if self._engines and not await self._engines[0].start():
                log.warning("Stockfish does not start, so games are priced from ratings alone")
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(engine.stop() for engine in self._engines))

    async def search(
        self,
        start_fen: str | None,
        moves: Sequence[str],
        nodes: int = PROBE_NODES,
        stop: asyncio.Event | None = None,
    ) -> Search | None:
        async with self._borrowed() as engine:
            return await engine.search(start_fen, moves, nodes, stop) if engine else None

    async def rank_moves(
        self, start_fen: str | None, moves: Sequence[str]
    ) -> tuple[RankedMove, ...] | None:
        async with self._borrowed() as engine:
            return await engine.rank_moves(start_fen, moves) if engine else None

    @asynccontextmanager
    async def _borrowed(self) -> AsyncIterator[Stockfish | None]:
        async with self._turns:
            engine = await self._next_working()
            try:
                yield engine
            finally:
                if engine:
                    self._idle.append(engine)
                    self._returned.set()

    async def _next_working(self) -> Stockfish | None:
        while not (fit := [engine for engine in self._idle if not engine.back_off.resting]):
            if len(self._idle) == len(self._engines):
                return None
            self._returned.clear()
            await self._returned.wait()
        self._idle.remove(fit[0])
        return fit[0]
