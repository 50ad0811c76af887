"""The compiled pairer that runs use: close to the Dutch system, and never without an answer."""

from collections.abc import Collection
from typing import Any

from plyodds_simulator.formats.olympiad.blossom import augment
from plyodds_simulator.formats.olympiad.state import ALL_BARS, NOBODY, Swiss, sort_by_points
from plyodds_simulator.formats.swiss.bracket import pair_bracket
from plyodds_simulator.formats.swiss.exact import Pairs
from plyodds_simulator.formats.swiss.state import SEARCHED, set_wishes, state_after
from plyodds_simulator.formats.tiebreaks.results import NO_OPPONENT, Results
from plyodds_simulator.monte_carlo.jit import compiled, inner, small

_TOP_BOARDS = 8  # below them, fewer players are searched
_SEARCHED_BELOW = 6


def pair_quickly(past: Results, present: Collection[int], rounds: int) -> Pairs:
    """The round after the first run of `past`, by bracket."""
    state = state_after(past, present)
    pair_round(state, rounds)
    s = state[0]
    pairs = zip(s["white"][: s["pairs"]].tolist(), s["black"].tolist(), strict=False)
    return (*pairs, *[(int(s["bye"]), NO_OPPONENT)] * int(s["bye"] != NOBODY))


@compiled
def pair_round(state: Any, rounds: int) -> None:
    """Fill in the state's `pairs`, `white`, `black` and `bye`."""
    s = state[0]
    s.topscore = s.rounds if s.rounds + 1 == rounds else 2 * rounds
    s.pairs, s.arrivals, s.bars = 0, 0, ALL_BARS
    set_wishes(s)
    s.bye = _lowest_without_a_bye(s)
    s.present[s.bye] = 0
    count = sort_by_points(s, s.present)
    s.present[s.bye] = 1
    s.next_from = s.next_to = 0
    for level in range(2 * s.rounds + 2):  # a group is paired once the next has been found
        past_the_end = level > 2 * s.rounds
        end = count if past_the_end else s.tally[level]
        if end > s.next_to or past_the_end:
            first, residents = s.next_from, s.next_to - s.next_from
            s.next_from, s.next_to, s.size = s.next_to, end, s.arrivals + residents
            for at in range(residents):
                s.pool[s.arrivals + at] = s.order[first + at]
            pair_bracket(s, SEARCHED if s.pairs < _TOP_BOARDS else _SEARCHED_BELOW)
    if s.arrivals:
        _complete(s)
    for pair in range(s.pairs):
        higher, lower = s.white[pair], s.black[pair]
        white = higher if _higher_has_white(s, higher, lower) else lower
        s.white[pair], s.black[pair] = white, higher ^ lower ^ white


@small
def _lowest_without_a_bye(s: Swiss) -> int:
    """NOBODY, if an even number are present."""
    count, bye, lowest = 0, NOBODY, NOBODY
    for player in range(s.teams):
        count += s.present[player]
    for player in range(s.teams if count % 2 else 0):
        claim = s.points[player] + 128 * s.had_free_point[player]
        if s.present[player] and claim <= lowest:
            bye, lowest = player, claim
    return bye


@inner
def _complete(s: Swiss) -> None:
    """Find opponents for those left at the bottom, by reopening ever more of the lowest pairs.

    If need be the bye moves, then barred colours are allowed, and at last a rematch.
    """
    nodes, missing = s.arrivals, s.arrivals // 2
    for node in range(nodes):
        s.nodes[node], s.mate[node] = s.pool[node], NOBODY
    while missing and s.bars:
        if s.pairs:
            for _ in range(min(s.pairs, nodes)):
                s.pairs -= 1
                s.nodes[nodes], s.mate[nodes] = s.black[s.pairs], nodes + 1
                s.nodes[nodes + 1], s.mate[nodes + 1] = s.white[s.pairs], nodes
                nodes += 2
        elif s.bye != NOBODY:
            s.nodes[nodes], s.mate[nodes], s.bye = s.bye, NOBODY, NOBODY
            nodes += 1
        else:
            s.bars = 0
        for node in range(nodes):
            if missing and s.mate[node] == NOBODY:
                missing -= augment(s, nodes, node)
    for node in range(nodes):
        player, mate = s.nodes[node], s.mate[node]
        if mate == NOBODY and s.bye == NOBODY:
            s.bye = player
        elif mate == NOBODY or mate < node:
            s.white[s.pairs], s.black[s.pairs] = player, s.bye if mate == NOBODY else s.nodes[mate]
            s.pairs, s.bye = s.pairs + 1, NOBODY if mate == NOBODY else s.bye


@small
def _higher_has_white(s: Swiss, higher: int, lower: int) -> bool:
    """Article 5.2: both wishes, the stronger, their last difference reversed, the higher's."""
    wish, other = s.wish[higher], s.wish[lower]
    if wish != other:
        return bool(wish > other)
    if s.strength[higher] != s.strength[lower]:
        return bool((wish > 0) == (s.strength[higher] > s.strength[lower]))
    both = ~(0xFFFFFFFF >> min(s.coloured[higher], s.coloured[lower]))
    if s.colours[higher] & both != s.colours[lower] & both:
        return bool(s.colours[higher] & both < s.colours[lower] & both)
    return bool(wish > 0 if wish else higher % 2 == 0)
