"""What to publish of each game, given all that has been said of it. Replays and live share it.

An observation is a snapshot, and may rewrite the game's past: it replaces what was known.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from plyodds_common.messages import Play
from plyodds_common.tournament.model import Result
from plyodds_ingest.games.repairs import (
    Repair,
    RepairCounts,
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
    """All that the sources say of one game at one moment."""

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
    """A game as it is to be published."""

    game: str
    round: int
    play: Play
    result: Result
    provisional: bool


class GameTracker:
    """The latest observation of each game, and what has been published of it."""

    def __init__(self) -> None:
        self.repairs = RepairCounts()
        self.shown: dict[str, GameUpdate] = {}
        self._observations: dict[str, GameObservation] = {}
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

    def enter(self, observed: GameObservation, now: datetime) -> list[GameUpdate]:
        game, before = observed.game, self._observations.get(observed.game)
        if observed == before:
            return []
        old, new = before.play.moves if before else (), observed.play.moves
        answered = game in self._held and len(new) > len(old) and new[: len(old)] == old
        updates = self._release(game) if answered and observed.result == "*" else []
        self._observations[game] = observed
        self.repairs.note(game, _faults(before, observed))
        (self._disputed.add if observed.disputed else self._disputed.discard)(game)
        if new != old or observed.result != (before.result if before else "*"):
            self._check_last_move(before, observed, now)
        return updates + self._show(game)

    def release(self, now: datetime) -> list[GameUpdate]:
        """The held moves that no result has followed."""
        due = [game for game, until in self._held.items() if until <= now]
        return [update for game in due for update in self._release(game)]

    def forget(self, gone: Callable[[GameUpdate], bool]) -> None:
        for game in [game for game, update in self.shown.items() if gone(update)]:
            for kept in (self.shown, self._observations, self._held, self._doubted):
                kept.pop(game, None)
            self._disputed.discard(game)

    def _check_last_move(
        self, before: GameObservation | None, observed: GameObservation, now: datetime
    ) -> None:
        game, play = observed.game, observed.play
        self._held.pop(game, None)
        self._doubted.pop(game, None)
        if observed.result != "*":
            if observed.provisional and before and _played_on(before, observed):
                self._doubted[game] = now + _DOUBT
        elif _surely_a_signal(play):
            self._doubted[game] = None
        elif ends_with_king_in_centre(play):
            self._held[game], self._doubted[game] = now + KING_HOLD, now + _DOUBT

    def _release(self, game: str) -> list[GameUpdate]:
        del self._held[game]
        return self._show(game)

    def _show(self, game: str) -> list[GameUpdate]:
        observed = self._observations[game]
        play, over = observed.play, observed.result != "*"
        false_move = ends_with_result_signal(play) if over else _surely_a_signal(play)
        if false_move or game in self._held:
            play = first_plies(play, len(play.moves) - 1)
        update = GameUpdate(game, observed.round, play, observed.result, observed.provisional)
        if update == self.shown.get(game):
            return []
        self.shown[game] = update
        if over:
            self.repairs.note(game, [*[Repair.KINGS_IN_CENTRE] * false_move, *clock_faults(play)])
        return [update]


def _surely_a_signal(play: Play) -> bool:
    """A missing clock is evidence only while the relay is still giving clocks."""
    return any(play.clocks[-2:-1]) and ends_with_result_signal(play)


def _played_on(before: GameObservation, observed: GameObservation) -> bool:
    return before.broadcast != "*" and len(observed.play.moves) > len(before.play.moves)


def _faults(before: GameObservation | None, observed: GameObservation) -> Iterator[Repair]:
    if observed.relayed:
        yield from result_faults(observed.play, observed.result)
    if before is None:
        return
    old, new = before.play.moves, observed.play.moves
    if new[: len(old)] != old:
        yield Repair.WITHDRAWN_MOVE if old[: len(new)] == new else Repair.CORRECTED_MOVE
    if before.result not in ("*", observed.result):
        yield Repair.CHANGED_RESULT
    if observed.broadcast != "*" and _played_on(before, observed):
        yield Repair.RESULT_BEFORE_LAST_MOVES
    if new and before.result == observed.broadcast == "*" and observed.official != "*":
        yield Repair.MISSING_RESULT
