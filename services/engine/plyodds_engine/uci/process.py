"""A UCI program that is replaced whenever it misbehaves."""

import asyncio
import contextlib
import logging
import os
import re
import shutil
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cache
from subprocess import DEVNULL, PIPE, run
from typing import TypeVar

from plyodds_common.runtime.retry import back_off, pause_after
from plyodds_engine import metrics

log = logging.getLogger(__name__)
T = TypeVar("T")

_OUTPUT_LIMIT = 8 * 2**20
_REST_SECONDS = back_off(first=0.75, longest=60)
_LOWEST_PRIORITY = 19


class EngineError(Exception):
    """An engine exited, or printed something other than an answer."""


class BackOff:
    """The rest that a failing engine is given: none after one fault, and then a growing one."""

    def __init__(self) -> None:
        self._faults, self._until = 0, 0.0

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._until

    def fail(self, name: str, cause: object) -> None:
        rest = pause_after(self._faults, _REST_SECONDS) if self._faults else 0
        self._faults, self._until = self._faults + 1, time.monotonic() + rest
        log.warning("%s failed: %s%s", name, cause, f"; next try in {rest:.0f} s" if rest else "")
        metrics.RESTARTS.inc()

    def succeed(self) -> None:
        self._faults = 0


class UciProgram(ABC):
    """An engine process that speaks UCI, started when needed and replaced when it fails.

    `seconds` is how long it may take over an answer, besides searching.
    """

    def __init__(self, program: str, seconds: float, background: bool = False) -> None:
        self.name: str | None = None
        self.fault: str | None = None  # the latest
        self.back_off = BackOff()
        self._program, self._seconds, self._background = program, seconds, background
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> bool:
        async def nothing() -> bool:
            return True

        return bool(await self._attempt(nothing, proves_health=False))

    async def stop(self) -> None:
        """It is not asked to quit: it has nothing to save, and might not listen."""
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.communicate()

    @abstractmethod
    async def _set_up(self) -> None:
        """Get a fresh process ready to search."""

    async def _attempt(
        self, work: Callable[[], Awaitable[T]], proves_health: bool = True
    ) -> T | None:
        """None if it is resting, or fails twice running."""
        for _ in range(2):
            if self.back_off.resting:
                break
            try:
                await self._ensure_running()
                result = await work()
            except (EngineError, OSError) as error:
                self.fault = "it did not answer" if isinstance(error, TimeoutError) else str(error)
                self.back_off.fail(self._program, self.fault)
                await self.stop()
            else:
                if proves_health:
                    self.back_off.succeed()
                return result
        return None

    async def _ensure_running(self) -> None:
        if self._process:
            return
        # In its own group, Ctrl-C reaches us and not it, and a wrapper's children die with it.
        self._process = await asyncio.create_subprocess_exec(
            *_exit_with_parent_prefix(), self._program, stdin=PIPE, stdout=PIPE, stderr=DEVNULL,
            process_group=0,
        )  # fmt: skip
        if self._background:  # search threads that it starts from now on inherit this
            os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)
        named = re.search(r"^id name (.*?)\s*$", await self._ask("uci", "uciok"), re.MULTILINE)
        await self._set_up()
        self.name = named[1] if named else self._program

    async def _ask(
        self,
        commands: str,
        answer: str,
        extra_seconds: float = 0,
        stop: asyncio.Event | None = None,
    ) -> str:
        """All that it prints, up to the line that starts with `answer`. `stop` ends a search."""
        self._tell(commands)
        async with asyncio.timeout(self._seconds + extra_seconds) as limit:
            stopper = asyncio.create_task(self._stop_search_on(stop, limit)) if stop else None
            try:
                return await self._read_until(answer)
            finally:
                if stopper:
                    stopper.cancel()

    async def _stop_search_on(self, stop: asyncio.Event, limit: asyncio.Timeout) -> None:
        await stop.wait()
        self._tell("stop")
        if not limit.expired():
            limit.reschedule(asyncio.get_running_loop().time() + self._seconds)

    def _tell(self, commands: str) -> None:
        assert self._process and self._process.stdin
        self._process.stdin.write(f"{commands}\n".encode())

    async def _read_until(self, answer: str) -> str:
        assert self._process and self._process.stdout
        ending = re.compile(rf"^({answer}|error )(.*)\n".encode(), re.MULTILINE)
        output, unread = bytearray(), 0
        while not (last := ending.search(output, unread)):
            unread = output.rfind(b"\n") + 1
            if not (more := await self._process.stdout.read(2**16)):
                raise EngineError("it exited")
            output += more
            if len(output) > _OUTPUT_LIMIT:
                raise EngineError("it would not stop printing")
        if last[1] == b"error ":
            raise EngineError(last[2].decode(errors="replace").strip())
        return output.decode(errors="replace")


def set_options(options: Mapping[str, object]) -> str:
    values = {k: str(v).lower() if isinstance(v, bool) else v for k, v in options.items()}
    return "".join(f"setoption name {name} value {value}\n" for name, value in values.items())


def search_from_scratch(start_fen: str | None, moves: Sequence[str], nodes: int) -> str:
    """The moves are sent because a FEN forgets repetitions, and networks look at history."""
    start = f"fen {start_fen}" if start_fen else "startpos"
    return f"ucinewgame\nposition {start} moves {' '.join(moves)}\ngo nodes {nodes}"


@cache
def _exit_with_parent_prefix() -> tuple[str, ...]:
    """If we are killed, a sound engine exits as its input ends. On Linux a hung one does too."""
    setpriv = shutil.which("setpriv")
    prefix = (setpriv, "--pdeathsig", "KILL", "--") if setpriv else ()
    return prefix if prefix and not run([*prefix, "true"], capture_output=True).returncode else ()
