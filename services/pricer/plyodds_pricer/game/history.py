"""How a game has gone so far, folded one ply at a time, so that nothing later can reach it."""

import math
from dataclasses import dataclass, field, replace

from plyodds_common.chess.clocks import Clocks
from plyodds_common.messages import Search
from plyodds_pricer.game.position import Position

_USUAL_THINK_SECONDS = 90
_BLUNDER = 0.25  # of `advantage`


def advantage(centipawns: float) -> float:
    """A score on the scale of results, from −1 to 1, so that swings can be compared."""
    return math.tanh(centipawns / 200)


def _blend(average: float, value: float, weight: float) -> float:
    return average + weight * (value - average)


@dataclass(frozen=True, slots=True)
class Conduct:
    """One player's game so far. Averages fade with each move."""

    last_loss: float = 0  # of advantage, by the last move
    recent_loss: float = 0
    total_loss: float = 0
    best_advantage: float = 0
    agreement: float = 0.5  # with the probe's first choice
    recent_gap: float = 0  # between the best two moves
    last_think: float = _USUAL_THINK_SECONDS
    recent_think: float = _USUAL_THINK_SECONDS
    burnt: float = 0  # seconds spent on the moves after a blunder


@dataclass(frozen=True, slots=True)
class GameHistory:
    """A game up to one ply: its position, clocks and probe, and running means of its scores."""

    position: Position
    clocks: Clocks
    probe: Search | None
    score: int | None  # for White: the deep score in a deep history, and otherwise the probe's
    white: Conduct = field(default_factory=Conduct)
    black: Conduct = field(default_factory=Conduct)
    previous: float = 0  # White's advantage: at the last ply with a score before this one,
    quick_mean: float = 0  # and its means over the plies before this one
    slow_mean: float = 0
    recent_swing: float = 0  # mean squares of its changes
    whole_swing: float = 0
    level_plies: int = 0  # in a row, with a score of about zero
    repeats: float = 0
    scored_plies: int = 0  # in a row, before this one

    def after(
        self,
        move: str,
        clock: float | None,
        position: Position,
        probe: Search | None,
        score: int | None,
    ) -> "GameHistory":
        white_moved = self.position.white_to_move
        clocks = self.clocks.after(white_moved, clock)
        before = self.previous if self.score is None else advantage(self.score)
        now = before if score is None else advantage(score)
        change = 0 if self.score is None else now - before
        sign = 1 if white_moved else -1
        spent = (clocks.white if white_moved else clocks.black).spent
        mover, other = (self.white, self.black)[::sign]
        mover = _moved(mover, self.probe, move, -sign * change, sign * now, spent)
        if -sign * now > other.best_advantage:
            other = replace(other, best_advantage=-sign * now)
        white, black = (mover, other)[::sign]
        scored = 0 if self.score is None else self.scored_plies + 1
        return GameHistory(
            position=position,
            clocks=clocks,
            probe=probe,
            score=score,
            white=white,
            black=black,
            previous=before,
            quick_mean=_blend(self.quick_mean, before, max(0.35, 1 / max(scored, 1))),
            slow_mean=_blend(self.slow_mean, before, max(0.08, 1 / max(scored, 1))),
            recent_swing=_blend(self.recent_swing, change**2, 0.15),
            whole_swing=_blend(self.whole_swing, change**2, 1 / (scored + 4)),
            level_plies=self.level_plies + 1 if score is not None and abs(score) <= 15 else 0,
            repeats=_blend(self.repeats, position.occurrences > 1, 0.3),
            scored_plies=scored,
        )


def probe_score(probe: Search | None, white_to_move: bool) -> int | None:
    """A search's score for White."""
    return None if probe is None else probe.scores[0] * (1 if white_to_move else -1)


def move_gaps(probe: Search) -> tuple[float, float]:
    """The advantage that the second and third best moves give up; a lone move is no test."""
    best, *others = map(advantage, probe.scores)
    gaps = [max(best - other, 0) for other in others] or [0]
    return gaps[0], gaps[-1]


def _moved(
    conduct: Conduct, probe: Search | None, move: str, loss: float, own: float, spent: float | None
) -> Conduct:
    # An unknown time changes nothing: many relays drop the last move's, which would tell the
    # model that the game is over.
    think = conduct.last_think if spent is None else spent
    shaken = conduct.recent_loss > 0.2 * _BLUNDER or conduct.last_loss > _BLUNDER
    return Conduct(
        last_loss=loss,
        recent_loss=_blend(conduct.recent_loss, max(loss, 0), 0.2),
        total_loss=conduct.total_loss + max(loss, 0),
        best_advantage=max(conduct.best_advantage, own),
        agreement=_blend(conduct.agreement, probe.moves[0] == move if probe else 0.5, 0.1),
        recent_gap=_blend(conduct.recent_gap, move_gaps(probe)[0] if probe else 0, 0.25),
        last_think=think,
        recent_think=_blend(conduct.recent_think, think, 0.2),
        burnt=0.7 * conduct.burnt + think * shaken,
    )
