"""The trader's positions file, read again whenever it changes."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_market.portfolio.positions import PositionLine


class PositionsFile:
    """A file and the way to read it. `lines` are as last read, or say why it could not be."""

    def __init__(self, path: Path, read: Callable[[Path], Sequence[PositionLine]]) -> None:
        self._path, self._read, self._version = path, read, _version(path)
        self.lines: Sequence[PositionLine] | InputError = read(path)

    async def refresh(self) -> bool:
        """True if it has changed."""
        before, self._version = self._version, _version(self._path)
        if before == self._version:
            return False
        try:
            self.lines = await asyncio.to_thread(self._read, self._path)
        except InputError as error:
            self.lines = error
        return True


def _version(path: Path) -> tuple[int, ...]:
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
