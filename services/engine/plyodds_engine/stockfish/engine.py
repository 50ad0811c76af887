"""One Stockfish process, and the searches that it can make."""

import asyncio
from collections.abc import Sequence

from plyodds_common.messages import PROBE_NODES, THREE_LINES, Search
from plyodds_engine.uci.parse import (
    RankedMove,
    read_nodes,
    read_one_line,
    read_ranking,
    read_three_lines,
)
from plyodds_engine.uci.process import EngineError, UciProgram, search_from_scratch, set_options

ANSWER_SECONDS = 10
RANKING_NODES, RANKING_LINES = 50_000, 6

_PROBE_HASH_MB, _DEEP_HASH_MB = 1, 16
PROBE_STEPS = 8_300, 1_500  # nodes; about the CPU of the three-line probe
_RECHECK_SHARE, _MOST_RECHECK_NODES = 0.15, 15_000
_SLOWEST_NODES_PER_SECOND = 5_000
_BACKGROUND_TIMEOUT_FACTOR = 20  # it waits while probes have the cores


class Stockfish(UciProgram):
    """A Stockfish process that makes one kind of search.

    Searches repeat exactly: one thread, a node limit, and a cleared hash each time. Only a
    background process is given tables, so that the probe is the one that models know.
    """

    def __init__(
        self,
        program: str,
        kind: str = THREE_LINES,
        background: bool = False,
        syzygy: str | None = None,
        seconds: float = ANSWER_SECONDS,
    ) -> None:
        self._timeout_factor = _BACKGROUND_TIMEOUT_FACTOR if background else 1
        super().__init__(program, seconds * self._timeout_factor, background)
        self._kind, self._hash_mb = kind, _PROBE_HASH_MB
        self._tables = {"SyzygyPath": syzygy} if syzygy and background else {}

    async def search(
        self,
        start_fen: str | None,
        moves: Sequence[str],
        nodes: int = PROBE_NODES,
        stop: asyncio.Event | None = None,
    ) -> Search | None:
        """Search a legal, unfinished position. None if even a fresh process fails on it.

        Setting `stop` ends it early. The result then says how many nodes it had, or is None.
        """
        recipe = self._three_lines if self._kind == THREE_LINES else self._one_line

        async def once() -> Search | None:
            found = await recipe(start_fen, moves, nodes, stop)
            if found is None and not (stop and stop.is_set()):
                raise EngineError("it printed no score")
            return found

        return await self._attempt(once)

    async def rank_moves(
        self, start_fen: str | None, moves: Sequence[str]
    ) -> tuple[RankedMove, ...] | None:
        """The best few moves of a legal, unfinished position."""

        async def once() -> tuple[RankedMove, ...]:
            output = await self._go(start_fen, moves, RANKING_NODES, RANKING_LINES)
            if ranking := read_ranking(output, RANKING_NODES):
                return ranking
            raise EngineError("it printed no score")

        return await self._attempt(once)

    async def _three_lines(
        self, start_fen: str | None, moves: Sequence[str], nodes: int, stop: asyncio.Event | None
    ) -> Search | None:
        output = await self._go(start_fen, moves, nodes, 3, stop)
        return read_three_lines(output, nodes - _unspent(output, nodes, stop))

    async def _one_line(
        self, start_fen: str | None, moves: Sequence[str], nodes: int, stop: asyncio.Event | None
    ) -> Search | None:
        """Most nodes go to the best line. A few more, with the hash kept, find the next two."""
        main_nodes, recheck_nodes = _steps(nodes)
        main = await self._go(start_fen, moves, main_nodes, 1, stop, deep=nodes > PROBE_NODES)
        unspent = _unspent(main, main_nodes, stop)
        commands = f"{set_options({'MultiPV': 3})}go nodes {recheck_nodes}"
        recheck = await self._ask(commands, "bestmove", self._seconds_for(recheck_nodes))
        return read_one_line(main, main_nodes - unspent, recheck, nodes - unspent)

    async def _go(
        self,
        start_fen: str | None,
        moves: Sequence[str],
        nodes: int,
        lines: int,
        stop: asyncio.Event | None = None,
        deep: bool = False,
    ) -> str:
        hash_mb = _DEEP_HASH_MB if deep or nodes > PROBE_NODES else _PROBE_HASH_MB
        options = {"MultiPV": lines} | ({"Hash": hash_mb} if hash_mb != self._hash_mb else {})
        self._hash_mb = hash_mb
        commands = set_options(options) + search_from_scratch(start_fen, moves, nodes)
        return await self._ask(commands, "bestmove", self._seconds_for(nodes), stop)

    async def _set_up(self) -> None:
        self._hash_mb = _PROBE_HASH_MB
        options = {"Threads": 1, "Hash": self._hash_mb, **self._tables}
        await self._ask(f"{set_options(options)}isready", "readyok")

    def _seconds_for(self, nodes: int) -> float:
        return self._timeout_factor * nodes / _SLOWEST_NODES_PER_SECOND


def _steps(nodes: int) -> tuple[int, int]:
    """A one-line search's nodes for the best line, and for the recheck."""
    if nodes == PROBE_NODES:
        return PROBE_STEPS
    recheck = min(round(_RECHECK_SHARE * nodes), _MOST_RECHECK_NODES)
    return nodes - recheck, recheck


def _unspent(output: str, nodes: int, stop: asyncio.Event | None) -> int:
    return max(nodes - read_nodes(output), 0) if stop and stop.is_set() else 0
