"""The Olympiad's ranking: match points, Sonneborn-Berger, game points, opponents' match points."""

from typing import Any

from plyodds_simulator.compiled import compiled, inner
from plyodds_simulator.swiss import NOBODY, Swiss

_PRODUCT_BITS = 10


@compiled
def compute_tiebreaks(s: Swiss) -> None:
    """Fill in each team's tie-breaks and its `rank_key`, on which higher is better.

    One round is left out: one without an opponent, or else that against the opponent with the
    fewest match points, and of several such the one worth least.
    """
    for team in range(s.teams):
        s.sonneborn[team] = s.game_halves[team] = s.opponents_points[team] = 0
        s.dropped[team] = 1 << 30 if s.rounds else 0
    for played in range(s.rounds):
        for team in range(s.teams):
            points = s.points[s.opponent[played, team]]  # NOBODY has none
            product = points * s.halves[played, team]
            s.sonneborn[team] += product
            s.game_halves[team] += s.halves[played, team]
            s.opponents_points[team] += points
            s.dropped[team] = min(s.dropped[team], (points << _PRODUCT_BITS) + product)
    for team in range(s.teams):
        s.sonneborn[team] -= s.dropped[team] & ((1 << _PRODUCT_BITS) - 1)
        s.opponents_points[team] -= s.dropped[team] >> _PRODUCT_BITS
        s.rank_key[team] = (
            (s.points[team] << 36)
            + (s.sonneborn[team] << 21)
            + (s.game_halves[team] << 12)
            + s.opponents_points[team]
        )


@inner
def write_final_order(s: Swiss, lots: int, order: Any) -> int:
    """List the teams from first to last, and return how many share the most match points.

    `lots` parts teams that are level on everything, so that each gets its share of the place.
    """
    compute_tiebreaks(s)
    top = 2 * s.rounds
    for level in range(top + 2):
        s.tally[level] = 0
    for team in range(s.teams):
        s.tally[top - s.points[team] + 1] += 1
    for level in range(top + 1):
        s.tally[level + 1] += s.tally[level]
    for team in range(s.teams):
        level = top - s.points[team]
        s.dropped[s.tally[level]] = s.rank_key[team] * NOBODY + (team ^ lots)
        s.tally[level] += 1
    start = shared = 0
    for level in range(top + 1):
        end = s.tally[level]
        shared = shared or end
        for place in range(start, end):
            key, rank = s.dropped[place], start
            for rival in range(start, end):  # counting has no branches, unlike sorting
                rank += s.dropped[rival] > key
            order[rank] = (key % NOBODY) ^ lots
        start = end
    return shared
