"""One Stockfish process."""

from collections.abc import Sequence

from plyodds_common.messages import PROBE_NODES, Search
from plyodds_engine.uci.parse import read_search
from plyodds_engine.uci.process import EngineError, UciProgram, search_from_scratch, set_options

ANSWER_SECONDS = 10

_OPTIONS = {"Threads": 1, "Hash": 1, "MultiPV": 3}
_DEEP_HASH_MB = 16
_SLOWEST_NODES_PER_SECOND = 5_000
_BACKGROUND_PATIENCE = 20  # it waits while probes have the cores


class Stockfish(UciProgram):
    """Searches repeat exactly: one thread, a node limit, and a cleared hash each time.

    Only a background one is given tables, so that the probe is the one that models know.
    """

    def __init__(
        self,
        program: str,
        background: bool = False,
        syzygy: str | None = None,
        seconds: float = ANSWER_SECONDS,
    ) -> None:
        self._patience = _BACKGROUND_PATIENCE if background else 1
        super().__init__(program, seconds * self._patience, background)
        self._options = _OPTIONS | ({"SyzygyPath": syzygy} if syzygy and background else {})
        self._hash_mb = _OPTIONS["Hash"]

    async def search(
        self, start_fen: str | None, moves: Sequence[str], nodes: int = PROBE_NODES
    ) -> Search | None:
        """Search a legal, unfinished position. None if even a fresh process fails on it."""

        async def once() -> Search:
            commands = self._resize_hash(nodes) + search_from_scratch(start_fen, moves, nodes)
            seconds = self._patience * nodes / _SLOWEST_NODES_PER_SECOND
            if found := read_search(await self._ask(commands, "bestmove", seconds), nodes):
                return found
            raise EngineError("it printed no score")

        return await self._attempt(once)

    async def _set_up(self) -> None:
        self._hash_mb = _OPTIONS["Hash"]
        await self._ask(f"{set_options(self._options)}isready", "readyok")

    def _resize_hash(self, nodes: int) -> str:
        wanted = _DEEP_HASH_MB if nodes > PROBE_NODES else _OPTIONS["Hash"]
        changed, self._hash_mb = wanted != self._hash_mb, wanted
        return set_options({"Hash": wanted}) if changed else ""
