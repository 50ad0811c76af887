"""Pairing what is left of a score group once its floaters are settled: top half against bottom.

It rushes ahead. When stuck, it backs up to where all can be paired, and takes one careful step.
The teams still to pair are listed in `s.halved`.
"""

import numpy as np

from plyodds_simulator.formats.olympiad.blossom import all_can_pair
from plyodds_simulator.formats.olympiad.state import Swiss, add_pair, can_meet, list_free
from plyodds_simulator.monte_carlo.jit import ZERO, inner, small
from plyodds_simulator.monte_carlo.vector import copy_run


@small
def pair_the_rest(s: Swiss, pairs: int) -> bool:
    """False if the teams of `s.pool` that are not taken cannot make these pairs."""
    if pairs == 0:
        return True
    if _only_the_ends_are_taken(s):
        copy_run(s.halved, 0, s.pool, 2 * s.arrivals, 2 * pairs)
    else:
        list_free(s, s.halved)
    settled = s.pairs
    _rush(s, pairs)
    return s.pairs == settled + pairs or _back_up(s, settled, pairs)


@small
def _only_the_ends_are_taken(s: Swiss) -> bool:
    """As is usual: an arrival has the first team, and the last team leaves."""
    few = (s.arrivals < 2) & (s.leavers < 2) & (s.careful == 0)
    first, last = s.taken[s.pool[1]], s.taken[s.pool[s.size - 1]]
    return few & (first >= s.arrivals) & (last >= s.leavers)  # type: ignore[no-any-return]


@inner
def _rush(s: Swiss, half: int) -> None:
    """Each team of the top half takes the first it can of the bottom half, until one cannot."""
    top, pair = ZERO, s.pairs
    while top < half:
        team, place = s.halved[np.uint64(top)], half + top
        other = s.halved[np.uint64(place)]
        while not can_meet(s, team, other) and place < 2 * half:
            place += 1  # those passed over each move down a place
            other, s.halved[np.uint64(place)] = s.halved[np.uint64(place)], other
        if place == 2 * half:
            s.halved[half + top] = s.halved[place]
            break
        s.white[np.uint64(pair + top)], s.black[np.uint64(pair + top)] = team, other
        top += 1
    s.pairs = pair + top


@inner
def _back_up(s: Swiss, settled: int, half: int) -> bool:
    """Finish a rush at `half` pairs that began when there were `settled`."""
    while s.pairs < settled + half:
        made = s.pairs - settled
        copy_run(s.nodes, 0, s.halved, made, half - made)
        copy_run(s.nodes, half - made, s.halved, half + made, half - made)
        left = 2 * (half - made)
        while not all_can_pair(s, left):
            if s.pairs == settled:
                return False
            s.pairs -= 1
            s.nodes[left], s.nodes[left + 1] = s.white[s.pairs], s.black[s.pairs]
            left += 2
        for pair in range(settled, s.pairs):
            s.taken[s.white[pair]] = s.taken[s.black[pair]] = 1
        list_free(s, s.halved)
        _pair_first_carefully(s, left)
        settled, half = s.pairs, left // 2 - 1
        _rush(s, half)
    return True


@inner
def _pair_first_carefully(s: Swiss, count: int) -> None:
    """The first team tries the bottom half downwards, and then the top half upwards."""
    team, half = s.halved[0], count // 2
    for turn in range(count - 1):
        tried = half + turn if turn < half else count - 1 - turn
        other = s.halved[tried]
        if can_meet(s, team, other):
            for place in range(1, count - 1):
                s.nodes[place - 1] = s.halved[place + (place >= tried)]
            if all_can_pair(s, count - 2):
                add_pair(s, team, other)
                copy_run(s.halved, 0, s.nodes, 0, count - 2)
                return
