"""Which team of each pair has White, by the Olympiad's rules.

Each team's claim to White is one number, with a few bits for each rule, since branching on which
rule decides would mostly be mispredicted. From the highest bits down, the greater claim is:

- barred from Black, then from neither, then from White;
- fewer Whites less Blacks;
- Black when the two last had different colours;
- the higher ranked if it is due White, and otherwise the lower.
"""

from typing import Any

import numpy as np

from plyodds_simulator.formats.olympiad.state import NO_BLACK, NO_WHITE, NOBODY, Swiss
from plyodds_simulator.monte_carlo.jit import inner, small
from plyodds_simulator.monte_carlo.vector import padded

_BARS, _BALANCE, _HISTORY = 57, 50, 18  # where each rule's bits begin
_RANK_BITS, _COLOUR_BITS = 2**_HISTORY - 1, 2**32 - 1
_UNUSUAL = 4  # beside the bars: its claim cannot be compared as it stands


@inner
def give_colours(s: Swiss) -> None:
    _weigh_claims(s)
    for pair in range(s.pairs):
        a, b = s.white[pair], s.black[pair]
        first, second = s.claim[a], s.claim[b]
        if (first | second) & _UNUSUAL << _BARS:
            heeded = _heeded(s, a) & _heeded(s, b)
            first, second = _on_table(s, a, pair) & heeded, _on_table(s, b, pair) & heeded
        s.swapped[pair] = (a ^ b) * (first < second)
    for pair in range(padded(s.pairs)):
        s.white[pair] ^= s.swapped[pair]
        s.black[pair] ^= s.swapped[pair]


@small
def _weigh_claims(s: Swiss) -> None:
    every_round = np.uint8(max(s.rounds, 1))
    for team in range(padded(s.teams)):  # in bytes first, of which a vector holds the most
        barred, balance, coloured = s.barred[team], s.balance[team], s.coloured[team] > 0
        unusual = (barred == NO_WHITE | NO_BLACK) | (s.coloured[team] != every_round)
        need = 1 + np.uint8(barred == NO_BLACK) - np.uint8(barred == NO_WHITE)
        s.need[team] = need + _UNUSUAL * unusual
        had_black = coloured & (s.last_two[team] < 2)
        s.due_black[team] = (balance > 0) | ((balance == 0) & (not had_black))
    for team in range(padded(s.teams)):
        rank = 2 ** (_HISTORY - 1) + (s.points[team] + 1) * NOBODY - team
        s.claim[team] = (
            s.need[team] << _BARS
            | (64 - s.balance[team]) << _BALANCE
            | (s.colours[team] ^ _COLOUR_BITS) << _HISTORY
            | rank ^ _RANK_BITS * s.due_black[team]
        )


@small
def _heeded(s: Swiss, team: int) -> Any:
    """Bars decide nothing for one that is barred from both, nor do matches that it has not had."""
    bars = _UNUSUAL + 3 * (s.barred[team] == NO_WHITE | NO_BLACK)
    return ~(bars << _BARS | _COLOUR_BITS >> s.coloured[team] << _HISTORY)


@small
def _on_table(s: Swiss, team: int, pair: int) -> Any:
    """With no colours yet, it is as in round 1: due Black on the top table, then alternating."""
    return s.claim[team] ^ _RANK_BITS * (pair % 2) * (s.coloured[team] == 0)
