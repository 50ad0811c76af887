"""One player's value of each tie-break, in one run. Articles are those of C.07."""

from typing import Any

import numpy as np

from plyodds_common.tournament.model import MAX_TEAMS
from plyodds_simulator.formats.tiebreaks.named import (
    BLACK_WINS,
    BUCHHOLZ,
    MEAN_RATING,
    SONNEBORN,
    WINS,
)
from plyodds_simulator.formats.tiebreaks.results import FORFEIT, HAD_BLACK, NO_OPPONENT, Results
from plyodds_simulator.monte_carlo.jit import inner, small

Field = Any  # a numpy record of FIELD

FIELD = np.dtype(
    [
        # The event's rules and players.
        *[(name, "i8") for name in ("swiss", "capped", "win", "needs_performance")],
        ("rating_gain", "i8", (101,)),  # by percentage scored
        ("rating", "i8", (MAX_TEAMS,)),
        # The run in hand.
        *[(name, "i2", (MAX_TEAMS,)) for name in ("score", "as_opponent")],
        *[(name, "i8", (MAX_TEAMS,)) for name in ("performance", "terms", "keys", "best", "met")],
    ]
)

_KEPT = 1 << 20  # added to a term so that it is cut only after those of voluntary absences


@inner
def add_up(f: Field, results: Results, run: int) -> None:
    """Each player's score, that which counts for their opponents (16.3), and performance."""
    _, rounds, players = results.opponent.shape
    for player in range(players):
        f.score[player] = f.as_opponent[player] = 0
    win, swiss = np.uint8(f.win), f.swiss != 0
    for at in range(rounds):
        for player in range(players):  # `as_opponent` holds only what closing byes add
            halves = results.halves[run, at, player]
            bye = results.opponent[run, at, player] == NO_OPPONENT
            away = swiss & (bye | (results.flags[run, at, player] >= FORFEIT)) & (halves < win)
            f.score[player] += halves
            f.as_opponent[player] = away * (f.as_opponent[player] + bye * (win // 2 - halves))
    for player in range(players):
        f.as_opponent[player] += f.score[player]
    for player in range(players if f.needs_performance else 0):
        f.performance[player] = _performance(f, results, run, player)


@small
def value_of(f: Field, results: Results, run: int, player: int, rule: Any) -> int:
    """`rule` is a tie-break's method and its two cuts."""
    method, lowest_cut, highest_cut = rule[0], rule[1], rule[2]
    if method == BUCHHOLZ:
        return _buchholz(f, results, run, player, lowest_cut, highest_cut)
    if method in (SONNEBORN, WINS, BLACK_WINS):
        total = 0
        for at in range(results.opponent.shape[1]):
            halves, flags = results.halves[run, at, player], results.flags[run, at, player]
            if method == SONNEBORN:
                total += halves * _opponents_score(f, results, run, at, player)
            elif halves == f.win:  # a forfeit is a game only in a round robin (15.2)
                total += method == WINS or flags == HAD_BLACK or (flags & HAD_BLACK) > f.swiss
        return total
    ratings = f.rating if method == MEAN_RATING else f.performance
    return _mean_of_opponents(ratings, results, run, player, lowest_cut)


@small
def _opponents_score(f: Field, results: Results, run: int, at: int, player: int) -> Any:
    """In an unplayed round of a Swiss, that of a dummy (16.4)."""
    opponent = results.opponent[run, at, player]
    if opponent == NO_OPPONENT:
        cap = f.win // 2 * results.opponent.shape[1]
    elif f.swiss and results.flags[run, at, player] & FORFEIT:
        cap = f.as_opponent[opponent]
    else:
        return np.int64(f.as_opponent[opponent])
    return f.swiss * (min(f.score[player], cap) if f.capped else f.score[player])


@small
def _buchholz(
    f: Field, results: Results, run: int, player: int, lowest_cut: int, highest_cut: int
) -> int:
    count, total = results.opponent.shape[1], 0
    for at in range(count):
        score = _opponents_score(f, results, run, at, player)
        voluntary = (
            not _played(results, run, at, player) and results.halves[run, at, player] < f.win
        )
        f.terms[at] = score + _KEPT * (not (voluntary and f.swiss))  # 16.5
        total += score
    for _ in range(min(lowest_cut, count)):
        count -= 1
        lowest = f.terms[count]
        for at in range(count):
            lowest, f.terms[at] = min(lowest, f.terms[at]), max(lowest, f.terms[at])
        total -= lowest % _KEPT
    highest = 0
    for at in range(count if highest_cut else 0):
        highest = max(highest, f.terms[at] % _KEPT)
    return total - highest


@small
def _played(results: Results, run: int, at: int, player: int) -> bool:
    paired: bool = results.opponent[run, at, player] != NO_OPPONENT
    return paired and not results.flags[run, at, player] & FORFEIT


@small
def _mean_of_opponents(ratings: Any, results: Results, run: int, player: int, cut: int) -> int:
    """Over the games really played, perhaps without the lowest. A half is rounded up."""
    total, count, lowest = 0, -cut, _KEPT
    for at in range(results.opponent.shape[1]):
        if _played(results, run, at, player):
            rating = ratings[results.opponent[run, at, player]]
            total, count, lowest = total + rating, count + 1, min(lowest, rating)
    return int((total - cut * lowest) / count + 0.5) if count > 0 else 0


@inner
def _performance(f: Field, results: Results, run: int, player: int) -> int:
    """Article 10.2."""
    halves = most = 0
    for at in range(results.opponent.shape[1]):
        if _played(results, run, at, player):
            halves, most = halves + results.halves[run, at, player], most + f.win
    gain: int = f.rating_gain[(200 * halves + most) // (2 * most)] if most else 0
    return _mean_of_opponents(f.rating, results, run, player, 0) + gain
