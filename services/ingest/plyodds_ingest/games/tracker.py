"""What to publish of each game, given all that has been said of it. Replays and live share it.

A report is a snapshot, and may rewrite the game's past: it replaces what was known.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from plyodds_common.messages import Play
from plyodds_common.tournament.model import Result
from plyodds_ingest.games.repairs import (
    Repair,
    Tally,
    clock_faults,
    ends_with_king_in_centre,
    ends_with_result_signal,
    first_plies,
    result_faults,
)

KING_HOLD = timedelta(seconds=10)  # a board sends its result within seconds of the kings
_DOUBT = timedelta(seconds=60)


@dataclass(frozen=True)
class GameObservation:
    game: str
    round: int
    play: Play
    broadcast: Result = "*"
    official: Result = "*"
    override: Result | None = None
    relayed: bool = True  # false where having no moves says nothing of the game

    @property
    def result(self) -> Result:
        return self.override or (self.broadcast if self.official == "*" else self.official)

    @property
    def provisional(self) -> bool:
        return self.override is None and self.official == "*" and self.broadcast != "*"

    @property
    def disputed(self) -> bool:
        said = {self.broadcast, self.official} - {"*"}
        return self.override is None and len(said) > 1


@dataclass(frozen=True)
class GameUpdate:
    game: str
    round: int
    play: Play
    result: Result
    provisional: bool


class GameTracker:
    def __init__(self) -> None:
        self.repairs = Tally()
        self.shown: dict[str, GameUpdate] = {}
        self._reports: dict[str, GameObservation] = {}
        self._held: dict[str, datetime] = {}  # games whose last move waits, and until when
        self._doubted: dict[str, datetime | None] = {}  # until when, or else until the next news
        self._disputed: set[str] = set()

    @property
    def next_release(self) -> datetime | None:
        return min(self._held.values(), default=None)

    @property
    def disputed(self) -> tuple[str, ...]:
        return tuple(sorted(self._disputed))

    def suspect(self, now: datetime) -> tuple[str, ...]:
        doubted = self._doubted.items()
        return tuple(sorted(game for game, until in doubted if until is None or now < until))

    def enter(self, report: GameObservation, now: datetime) -> list[GameUpdate]:
        game, before = report.game, self._reports.get(report.game)
        if report == before:
            return []
        old, new = before.play.moves if before else (), report.play.moves
        answered = game in self._held and len(new) > len(old) and new[: len(old)] == old
        updates = self._release(game) if answered and report.result == "*" else []
        self._reports[game] = report
        self.repairs.note(game, _faults(before, report))
        (self._disputed.add if report.disputed else self._disputed.discard)(game)
        if new != old or report.result != (before.result if before else "*"):
            self._weigh_last_move(before, report, now)
        return updates + self._show(game)

    def release(self, now: datetime) -> list[GameUpdate]:
        """The held moves that no result has followed."""
        due = [game for game, until in self._held.items() if until <= now]
        return [update for game in due for update in self._release(game)]

    def forget(self, gone: Callable[[GameUpdate], bool]) -> None:
        for game in [game for game, update in self.shown.items() if gone(update)]:
            for kept in (self.shown, self._reports, self._held, self._doubted):
                kept.pop(game, None)
            self._disputed.discard(game)

    def _weigh_last_move(
        self, before: GameObservation | None, report: GameObservation, now: datetime
    ) -> None:
        game, play = report.game, report.play
        self._held.pop(game, None)
        self._doubted.pop(game, None)
        if report.result != "*":
            if report.provisional and before and _played_on(before, report):
                self._doubted[game] = now + _DOUBT
        elif _surely_a_signal(play):
            self._doubted[game] = None
        elif ends_with_king_in_centre(play):
            self._held[game], self._doubted[game] = now + KING_HOLD, now + _DOUBT

    def _release(self, game: str) -> list[GameUpdate]:
        del self._held[game]
        return self._show(game)

    def _show(self, game: str) -> list[GameUpdate]:
        report = self._reports[game]
        play, over = report.play, report.result != "*"
        false_move = ends_with_result_signal(play) if over else _surely_a_signal(play)
        if false_move or game in self._held:
            play = first_plies(play, len(play.moves) - 1)
        update = GameUpdate(game, report.round, play, report.result, report.provisional)
        if update == self.shown.get(game):
            return []
        self.shown[game] = update
        if over:
            self.repairs.note(game, [*[Repair.KINGS_IN_CENTRE] * false_move, *clock_faults(play)])
        return [update]


def _surely_a_signal(play: Play) -> bool:
    """A missing clock is evidence only while the relay is still giving clocks."""
    return any(play.clocks[-2:-1]) and ends_with_result_signal(play)


def _played_on(before: GameObservation, report: GameObservation) -> bool:
    return before.broadcast != "*" and len(report.play.moves) > len(before.play.moves)


def _faults(before: GameObservation | None, report: GameObservation) -> Iterator[Repair]:
    if report.relayed:
        yield from result_faults(report.play, report.result)
    if before is None:
        return
    old, new = before.play.moves, report.play.moves
    if new[: len(old)] != old:
        yield Repair.WITHDRAWN_MOVE if old[: len(new)] == new else Repair.CORRECTED_MOVE
    if before.result not in ("*", report.result):
        yield Repair.CHANGED_RESULT
    if report.broadcast != "*" and _played_on(before, report):
        yield Repair.RESULT_BEFORE_LAST_MOVES
    if new and before.result == report.broadcast == "*" and report.official != "*":
        yield Repair.MISSING_RESULT
