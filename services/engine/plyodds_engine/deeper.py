"""Which board gets spare engine time, and how much."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from plyodds_common.events import Focus, Status
from plyodds_engine.backlog import Job


class Deeper:
    """Every board in focus gets one budget before any gets the next."""

    def __init__(self, budgets: Sequence[int], boards: int) -> None:
        self._budgets, self._boards = sorted(budgets), boards
        self._paced: dict[str, bool] = {}  # by event
        self._leverage: dict[tuple[str, int], dict[str, float]] = {}  # by event and feed
        self._spent: dict[str, tuple[str, int]] = {}  # by game: its line, and the budgets given

    def on_status(self, status: Status) -> None:
        self._paced[status.event] = status.paced

    def on_focus(self, focus: Focus) -> None:
        self._leverage[focus.event, focus.feed] = {b.game: b.leverage for b in focus.boards}

    def take(self, newest: Iterable[Job]) -> Job | None:
        """From each running game's newest position. An unpaced replay gets no depth."""
        wanted = [job for job in newest if self._paced.get(job.game.event) and self._worth(job)]
        in_focus = sorted(wanted, key=self._worth, reverse=True)[: self._boards]
        job = min(in_focus, key=self._given, default=None)
        if job is None or (given := self._given(job)) == len(self._budgets):
            return None
        self._spent[job.game.key] = (job.line, given + 1)
        return replace(job, nodes=self._budgets[given])

    def _worth(self, job: Job) -> float:
        """A board's leverage on the title; with no title, its players' ratings."""
        game = job.game
        leverage = self._leverage.get((game.event, game.feed))
        if leverage is None:
            return 1 + (game.white.rating or 0) + (game.black.rating or 0)
        return leverage.get(game.game, 0)

    def _given(self, job: Job) -> int:
        line, given = self._spent.get(job.game.key, ("", 0))
        return given if line == job.line else 0
