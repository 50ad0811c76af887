"""Several Stockfish processes, lent out one search at a time."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Self

from plyodds_common.events import PROBE_NODES, Search
from plyodds_engine.stockfish import Stockfish

log = logging.getLogger(__name__)


class Pool:
    """With no working program, its `name` is None and so is every search."""

    def __init__(self, program: str | None, size: int, background: bool = False) -> None:
        self.program, self.size = program, size
        self.name: str | None = None
        self._engines = [Stockfish(program, background) for _ in range(size)] if program else []
        self._idle: asyncio.Queue[Stockfish] = asyncio.Queue()

    async def __aenter__(self) -> Self:
        for engine in self._engines:
            self._idle.put_nowait(engine)
        try:
            if self._engines and await self._engines[0].start():
                self.name = self._engines[0].name
            elif self._engines:
                log.warning("Stockfish does not start, so games are priced from ratings alone")
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.gather(*(engine.stop() for engine in self._engines))

    async def search(
        self, start_fen: str | None, moves: Sequence[str], nodes: int = PROBE_NODES
    ) -> Search | None:
        if self.name is None:
            return None
        engine = await self._idle.get()
        try:
            return await engine.search(start_fen, moves, nodes)
        finally:
            self._idle.put_nowait(engine)
