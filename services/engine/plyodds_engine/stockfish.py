"""One Stockfish process."""

import asyncio
import contextlib
import logging
import os
import re
from collections.abc import Sequence

from plyodds_common import metrics
from plyodds_common.events import PROBE_NODES, Search
from plyodds_engine.uci import read_search

log = logging.getLogger(__name__)

_OPTIONS = {"Threads": 1, "Hash": 1, "MultiPV": 3}
_DEEP_HASH_MB = 16
_START_SECONDS = 20
_SLOWEST_NODES_PER_SECOND = 5_000
_ATTEMPTS = 2
_LOWEST_PRIORITY = 19
_OUTPUT_LIMIT = 8 * 2**20


class EngineError(Exception):
    pass


_FAULTS = (EngineError, OSError, EOFError, asyncio.LimitOverrunError)  # TimeoutError is an OSError


class Stockfish:
    """Searches repeat exactly: one thread, a node limit, and a cleared hash each time."""

    def __init__(self, program: str, background: bool = False) -> None:
        self.name: str | None = None
        self._program, self._background = program, background
        self._patience = 20 if background else 1  # it waits while probes have the cores
        self._process: asyncio.subprocess.Process | None = None
        self._hash_mb = _OPTIONS["Hash"]

    async def start(self) -> bool:
        try:
            await self._ensure_running()
        except _FAULTS as error:
            await self._replace(error)
        return self._process is not None

    async def search(
        self, start_fen: str | None, moves: Sequence[str], nodes: int = PROBE_NODES
    ) -> Search | None:
        """Search a legal, unfinished position. None if even a fresh process fails on it."""
        position = f"fen {start_fen}" if start_fen else "startpos"
        for _ in range(_ATTEMPTS):
            try:
                await self._ensure_running()
                output = await self._ask(
                    f"{self._resize_hash(nodes)}ucinewgame\n"
                    f"position {position} moves {' '.join(moves)}\ngo nodes {nodes}",
                    "bestmove",
                    _START_SECONDS + nodes / _SLOWEST_NODES_PER_SECOND,
                )
                if found := read_search(output, nodes):
                    return found
                raise EngineError("it printed no score")
            except _FAULTS as error:
                await self._replace(error)
        return None

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    async def _ensure_running(self) -> None:
        if self._process:
            return
        # In its own group, Ctrl-C reaches us and not it. If we are killed, its input ends,
        # and it exits.
        self._process = await asyncio.create_subprocess_exec(
            self._program,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            limit=_OUTPUT_LIMIT,
            process_group=0,
        )
        if self._background:  # setting Threads below starts a search thread at this priority
            os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)
        named = re.search(r"^id name (.*?)\s*$", await self._ask("uci", "uciok"), re.MULTILINE)
        self.name = named[1] if named else self._program
        options = "".join(f"setoption name {k} value {v}\n" for k, v in _OPTIONS.items())
        self._hash_mb = _OPTIONS["Hash"]
        await self._ask(f"{options}isready", "readyok")

    def _resize_hash(self, nodes: int) -> str:
        wanted = _DEEP_HASH_MB if nodes > PROBE_NODES else _OPTIONS["Hash"]
        changed, self._hash_mb = wanted != self._hash_mb, wanted
        return f"setoption name Hash value {wanted}\n" if changed else ""

    async def _ask(self, commands: str, answer: str, seconds: float = _START_SECONDS) -> str:
        assert self._process and self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{commands}\n".encode())
        async with asyncio.timeout(seconds * self._patience):
            output = await self._process.stdout.readuntil(answer.encode())
            await self._process.stdout.readline()
        return output.decode(errors="replace")

    async def _replace(self, error: Exception) -> None:
        causes = {TimeoutError: "it did not answer", asyncio.IncompleteReadError: "it exited"}
        log.warning("%s failed: %s", self._program, causes.get(type(error), error))
        metrics.ENGINE_RESTARTS.inc()
        await self.stop()
