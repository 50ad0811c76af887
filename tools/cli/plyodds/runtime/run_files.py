"""The small files beside a journal that say what each run was of, and whether it is under way.

Each is named for a digest of the run's inputs and for its feed. A process locks the one that it is
playing, so the system lets go of it however that process ends.
"""

import fcntl
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from plyodds_common.errors import UnreachableError

_FOLDER = "runs"


@dataclass(frozen=True)
class RunFile:
    """The file of one run."""

    path: Path

    @classmethod
    def of(cls, data: Path, inputs: str, feed: int) -> "RunFile":
        return cls(data / _FOLDER / f"{inputs}-{feed}")

    @property
    def feed(self) -> int:
        return int(self.path.name.rpartition("-")[2])

    @property
    def finished(self) -> bool:
        return self.path.stat().st_size > 0

    def mark_finished(self) -> None:
        with self._writing():
            self.path.write_text("finished\n")

    def lock(self, held: ExitStack) -> bool:
        """Until `held` is closed. False if another process has it."""
        with self._writing():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            file = held.enter_context(self.path.open("a"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnreachableError(f"cannot write {self.path}: {error.strerror}") from error


def run_files(data: Path, inputs: str) -> list[RunFile]:
    """Those of the runs with these inputs, newest first."""
    found = map(RunFile, (data / _FOLDER).glob(f"{inputs}-*"))
    ours = (each for each in found if each.path.name.rpartition("-")[2].isdecimal())
    return sorted(ours, key=lambda each: -each.feed)
