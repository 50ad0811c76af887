"""The Olympiad's ranking: match points, Sonneborn-Berger, game points, opponents' match points."""

from typing import Any

import numpy as np

from plyodds_simulator.formats.olympiad.state import NOBODY, Swiss, sort_by_points
from plyodds_simulator.monte_carlo.jit import compiled, inner
from plyodds_simulator.monte_carlo.vector import padded

_PRODUCT_BITS = 10


@compiled
def compute_tiebreaks(s: Swiss) -> None:
    """Fill in each team's tie-breaks and its `rank_key`, on which higher is better.

    One round is left out: one without an opponent, or else that against the opponent with the
    fewest match points, and of several such the one worth least.
    """
    teams = padded(s.teams)
    for team in range(teams):
        s.sonneborn[team] = s.game_halves[team] = s.opponents_points[team] = 0
        s.least[team] = 1 << 30 if s.rounds else 0
    for played in range(s.rounds):
        for team in range(s.teams):
            s.faced[team] = s.points[s.opponent[played, team]]  # NOBODY has none
        for team in range(teams):  # apart from the look-ups, so that it is vectorised
            points, halves = s.faced[team], s.halves[played, team]
            s.sonneborn[team] += points * halves
            s.game_halves[team] += halves
            s.opponents_points[team] += points
            worth = np.uint32((points << _PRODUCT_BITS) + points * halves)
            s.least[team] = min(s.least[team], worth)
    for team in range(teams):
        s.sonneborn[team] -= s.least[team] & ((1 << _PRODUCT_BITS) - 1)
        s.opponents_points[team] -= s.least[team] >> _PRODUCT_BITS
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
    sort_by_points(s, s.everyone)
    for place in range(s.teams):
        s.keys[place] = s.rank_key[s.order[place]] * NOBODY + (s.order[place] ^ lots)
    start = shared = 0
    for level in range(2 * s.rounds + 1):
        end = s.tally[level]
        shared = shared or end
        rivals = s.keys[start:end]
        for place in range(start, end):
            key, rank = s.keys[place], start
            for rival in range(len(rivals)):  # counting has no branches, unlike sorting
                rank += rivals[rival] > key
            order[rank] = s.order[place]
        start = end
    return shared
