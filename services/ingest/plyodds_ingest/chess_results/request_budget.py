"""The requests that we may still make. Every process that uses the cache draws on one count."""

import fcntl
from pathlib import Path

from plyodds_ingest import metrics
from plyodds_ingest.http import SourceError

_DAY_SECONDS = 24 * 3600


class StoppedError(SourceError):
    """No request may be made now."""


class RequestBudget:
    """A count of the last day's requests, in a locked file."""

    def __init__(self, folder: Path, a_day: int, gap_seconds: float) -> None:
        self._log, self._blocked = folder / "requests.log", folder / "blocked"
        self._a_day, self._gap = a_day, gap_seconds

    def spend(self, now: float) -> float:
        """Count a request before it is made, and return the seconds that it must wait."""
        if self._blocked.exists():
            raise self._stopped_dead()
        try:
            self._log.parent.mkdir(parents=True, exist_ok=True)
            with self._log.open("a+", encoding="ascii", errors="ignore") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                times = [int(line) / 1000 for line in file if line.strip().isdecimal()]
                recent = [at for at in times if at > now - _DAY_SECONDS]
                metrics.BUDGET_LEFT.set(max(self._a_day - len(recent) - 1, 0))
                if len(recent) >= self._a_day:
                    raise StoppedError(
                        f"Chess-Results has had its {self._a_day:,} requests for the last 24 hours "
                        "(PLYODDS_CHESS_RESULTS_BUDGET); it is not asked until some expire"
                    )
                # At most a minute, in case the clock has been put back.
                at = min(max([now, *(each + self._gap for each in recent[-1:])]), now + 60)
                if len(times) > 2 * len(recent):
                    file.truncate(0)
                    file.writelines(f"{round(1000 * each)}\n" for each in recent)
                file.write(f"{round(1000 * at)}\n")
        except OSError as error:
            raise StoppedError(
                f"Chess-Results is not asked, as {self._log} cannot be kept: {error.strerror}"
            ) from error
        return at - now

    def stop_dead(self) -> StoppedError:
        self._blocked.write_text("Chess-Results refused us. Delete this file to ask it again.\n")
        return self._stopped_dead()

    def _stopped_dead(self) -> StoppedError:
        metrics.BUDGET_LEFT.set(0)
        return StoppedError(
            "Chess-Results says that this machine is over its limit, so it is not asked again. "
            f"Once its owner has lifted the block, delete {self._blocked}; "
            "until then, use `saved_pages`"
        )
