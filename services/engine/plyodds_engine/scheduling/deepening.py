"""Which board gets spare engine time, and how much."""

from collections.abc import Sequence
from dataclasses import replace

from plyodds_engine.scheduling.probe_queue import Job


class DeepSearchScheduler:
    """Every board in focus gets one budget before any gets the next."""

    def __init__(self, budgets: Sequence[int]) -> None:
        self._budgets = sorted(budgets)
        self._spent: dict[str, tuple[str, int]] = {}  # by game: its line, and the budgets given

    def take(self, newest: Sequence[Job]) -> Job | None:
        """From the newest position of each board in focus, best first."""
        keys = {job.game.key for job in newest}
        self._spent = {key: spent for key, spent in self._spent.items() if key in keys}
        job = min(newest, key=self._given, default=None)
        if job is None or (given := self._given(job)) == len(self._budgets):
            return None
        self._spent[job.game.key] = (job.line, given + 1)
        return replace(job, nodes=self._budgets[given])

    def _given(self, job: Job) -> int:
        line, given = self._spent.get(job.game.key, ("", 0))
        return given if line == job.line else 0
