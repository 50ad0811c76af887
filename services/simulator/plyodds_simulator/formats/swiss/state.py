"""The state of a Swiss of individuals in compiled code: the Olympiad's record, with more fields.

Its "teams" are players, and its points are halves.
"""

from typing import Any

import numpy as np

from plyodds_simulator.formats.olympiad.state import (
    COLOURED,
    HAD_WHITE,
    LATEST,
    NO_BLACK,
    NO_WHITE,
    NOBODY,
    SWISS,
    Swiss,
    close_round,
    note_meeting,
    per_team,
)
from plyodds_simulator.formats.swiss.history import WIN
from plyodds_simulator.formats.tiebreaks.results import FORFEIT, NO_OPPONENT, Results
from plyodds_simulator.monte_carlo.jit import compiled, inner

SEARCHED = 10  # the most players whose every pairing is tried
DOWN, UP, DOWN_BEFORE, UP_BEFORE = 1, 2, 4, 8  # floats: in the last round, and the one before

DUTCH = np.dtype(
    [
        *[(name, SWISS[name]) for name in SWISS.names or ()],
        *per_team("u1", "floats"),
        *per_team("i1", "wish"),  # 1 for White, -1 for Black
        *per_team("i1", "strength"),  # of the wish: 0 mild, 1 strong, and absolute from 2
        ("topscore", "i8"),  # those above it are topscorers
        ("lower", "i8", (NOBODY // 128,)),  # a bit for each free player of a bracket's lower half
        ("wishing", "i8", (NOBODY // 128, 3)),  # of them: those for Black, nobody, those for White
        ("drop_cost", "i8", (SEARCHED,)),
        ("pair_cost", "i8", (SEARCHED**2,)),
        ("least_cost", "i8", (2**SEARCHED,)),  # by set of players
    ],
    align=True,
)


def state_after(past: Results, present: Any) -> Any:
    """The state after the first run of `past`, as an array of one record."""
    state = np.zeros(1, DUTCH)
    state["teams"] = past.opponent.shape[2]
    state["present"][0, sorted(present)] = 1
    _absorb_all(state, past, 0)
    return state


@compiled
def _absorb_all(state: Any, past: Results, run: int) -> None:
    for _ in range(past.opponent.shape[1]):
        absorb_round(state[0], past, run)


@inner
def absorb_round(s: Swiss, results: Results, run: int) -> None:
    """Take in the next round of `results`. A forfeit is no meeting, and has no colours."""
    now = s.rounds
    for player in range(s.teams):
        opponent, halves = results.opponent[run, now, player], results.halves[run, now, player]
        flags = results.flags[run, now, player]
        if opponent != NO_OPPONENT and flags < FORFEIT:
            met = np.uint16(opponent)
            own, other = s.points[player], s.points[met]
            note_meeting(s, player, met)
            s.opponent[now, player] = met
            s.news[player] = halves | COLOURED | HAD_WHITE * (flags == 0)
            floated = DOWN * (own > other) + UP * (own < other)
        else:
            s.opponent[now, player], s.news[player] = NOBODY, halves
            s.had_free_point[player] |= halves == WIN
            floated = DOWN * (halves > 0)
        s.floats[player] = s.floats[player] << 2 | floated
    close_round(s)


@inner
def set_wishes(s: Swiss) -> None:
    for player in range(s.teams):
        balance, barred = s.balance[player], s.barred[player]
        alternating = (s.coloured[player] > 0) * (1 - 2 * np.int8(s.colours[player] >> LATEST))
        wish = alternating if balance == 0 else 1 if balance < 0 else -1
        s.wish[player] = 1 if barred == NO_BLACK else -1 if barred == NO_WHITE else wish
        s.strength[player] = abs(balance) + 2 * (barred != 0)
