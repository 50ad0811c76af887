"""Pairing one bracket quickly.

One pass gives each player the first opponent who costs nothing that could be avoided, which is
most often the rules' own answer. Where it fails, its last pairs are undone and every pairing of
those players is tried. For a small bracket that is all of it.

The bracket is `s.pool[: s.size]`, whose first `s.arrivals` are the movers.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from plyodds_simulator.formats.olympiad.state import Swiss, can_meet
from plyodds_simulator.formats.swiss.criteria import (
    DROPPED,
    WISH_REFUSED,
    colour_cost,
    downfloat_cost,
    may_meet,
    upfloat_cost,
)
from plyodds_simulator.formats.swiss.state import SEARCHED
from plyodds_simulator.monte_carlo.jit import inner, small

_PAIRED, _RESERVED = 1, 2
_REOPENED = 4  # players, in a bracket that is too large to search whole


def _steps(players: int) -> list[tuple[int, int, int]]:
    """Each way to pair off the first player of a set: the set, the pair, and the set left.

    Only sets that can arise are listed, and each after all that it can leave.
    """
    steps: list[tuple[int, int, int]] = []
    sets = {2**players - 1}
    while sets != {0}:
        found = [
            (each, first * SEARCHED + other, each ^ 1 << first ^ 1 << other)
            for each in sets
            for first in [(each & -each).bit_length() - 1]
            for other in range(first + 1, players)
            if each >> other & 1
        ]
        steps, sets = found + steps, {left for _, _, left in found}
    return steps


_BY_PAIRS = [_steps(2 * pairs) for pairs in range(SEARCHED // 2 + 1)]
_STEPS = np.array([step for steps in _BY_PAIRS for step in steps], "u2")
_FIRST_STEP = np.cumsum([0, *map(len, _BY_PAIRS)])


@inner
def pair_bracket(s: Swiss, searched: int) -> None:
    """Add its pairs to the round's, and leave those who drop as the next bracket's movers."""
    first_pair, size = s.pairs, s.size
    # Of wishes for White. Two who want one colour must meet only while it is 2 or more their way.
    surplus = 0
    for at in range(size):
        s.taken[at] = 0
        surplus += s.wish[s.pool[at]]
    surplus, movers_cost = _pair_movers(s, surplus)
    surplus, drop_cost = _reserve_downfloater(s, surplus, s.pairs - first_pair)
    _pair_halves(s, surplus)
    unpaired = size - 2 * (s.pairs - first_pair)
    if unpaired > 1 or (movers_cost + drop_cost > 0 and size <= searched):
        reopened = size if size <= searched else min(searched, unpaired + _REOPENED)
        while s.pairs > first_pair and unpaired + 2 <= reopened:
            s.pairs, unpaired = s.pairs - 1, unpaired + 2
            s.taken[s.white[s.pairs]] = s.taken[s.black[s.pairs]] = 0
        _search(s, searched)
    for pair in range(first_pair, s.pairs):
        s.white[pair], s.black[pair] = s.pool[s.white[pair]], s.pool[s.black[pair]]
    dropped = 0
    for at in range(size if 2 * (s.pairs - first_pair) < size else 0):
        s.pool[dropped] = s.pool[at]
        dropped += s.taken[at] != _PAIRED
    s.arrivals = dropped


@small
def _add(s: Swiss, higher: Any, lower: Any) -> None:
    """For now by their places in the bracket, and without colours."""
    s.white[s.pairs], s.black[s.pairs] = higher, lower
    s.taken[higher] = s.taken[lower] = _PAIRED
    s.pairs += 1


@small
def _pair_movers(s: Swiss, surplus: int) -> tuple[int, int]:
    total = 0
    for at in range(s.arrivals):
        mover, best, least = s.pool[at], 0, DROPPED
        for other in range(s.arrivals, s.size):
            resident = s.pool[other]
            if not s.taken[other] and can_meet(s, mover, resident):
                wasted = (s.wish[mover] * s.wish[resident] > 0) & (surplus * s.wish[mover] < 2)
                cost = WISH_REFUSED * wasted + upfloat_cost(s, resident)
                if cost < least:
                    best, least = other, cost
                if not cost:
                    break
        if best:
            _add(s, at, best)
            surplus -= s.wish[mover] + s.wish[s.pool[best]]
        else:
            surplus -= s.wish[mover]
        total |= least
    return surplus, total


@small
def _reserve_downfloater(s: Swiss, surplus: int, paired_movers: int) -> tuple[int, int]:
    """Of an odd number of residents, set aside the lowest of those who cost least to drop."""
    if (s.size - s.arrivals - paired_movers) % 2 == 0:
        return surplus, 0
    best, least = 0, DROPPED
    for at in range(s.size - 1, s.arrivals - 1, -1):
        player = s.pool[at]
        if not s.taken[at]:
            cost = WISH_REFUSED * (surplus * s.wish[player] < 0) + downfloat_cost(s, player)
            if cost < least:
                best, least = at, cost
            if not cost:
                break
    s.taken[best] = _RESERVED
    return surplus - s.wish[s.pool[best]], least


@small
def _pair_halves(s: Swiss, surplus: int) -> None:
    """Set the upper half of the other residents against the lower."""
    count = 0
    for at in range(s.arrivals, s.size):
        s.halved[count] = at
        count += s.taken[at] == 0
    half = count // 2
    for word in range((half + 63) >> 6):
        everyone = for_white = for_black = 0
        for bit in range(min(64, half - 64 * word)):
            wish = s.wish[s.pool[s.halved[half + 64 * word + bit]]]
            everyone |= 1 << bit
            for_white, for_black = for_white | (wish > 0) << bit, for_black | (wish < 0) << bit
        s.lower[word], s.wishing[word, 0], s.wishing[word, 2] = everyone, for_black, for_white
    for upper in range(half):
        player = s.pool[s.halved[upper]]
        wish = s.wish[player]
        at = _take_opponent(s, player, half, wish * (surplus * wish < 2))
        if at:
            _add(s, s.halved[upper], at)
            surplus -= wish + s.wish[s.pool[at]]


@small
def _take_opponent(s: Swiss, player: int, half: int, unwanted_wish: int) -> int:
    """The first who fits in the lower half, by their place in the bracket. 0 if none does."""
    for word in range((half + 63) >> 6):
        left = s.lower[word] & ~s.wishing[word, 1 + unwanted_wish]
        while left:
            at = s.halved[half + 64 * word + trailing_zeros(left)]
            if can_meet(s, player, s.pool[at]):
                s.lower[word] ^= left & -left
                return int(at)
            left &= left - 1
    return 0


@inner
def _search(s: Swiss, searched: int) -> None:
    """Pair the first so many unpaired players at the least cost. Some "pairs" are two who drop."""
    count = 0
    for at in range(s.size):
        s.halved[count] = at
        count += s.taken[at] != _PAIRED
    count = min(count, searched)
    _price_pairs(s, count)
    pairs = (count + 1) // 2
    previous, least = 0, 0
    for step in range(_FIRST_STEP[pairs], _FIRST_STEP[pairs + 1]):
        cost = s.pair_cost[_STEPS[step, 1]] + s.least_cost[_STEPS[step, 2]]
        least = min(least, cost) if _STEPS[step, 0] == previous else cost
        previous = _STEPS[step, 0]
        s.least_cost[previous] = least
    left = (1 << 2 * pairs) - 1
    for first in range(count):
        for other in range(first + 1, 2 * pairs if left >> first & 1 else 0):
            cost, rest = s.pair_cost[first * SEARCHED + other], left ^ 1 << first ^ 1 << other
            if left >> other & 1 and cost + s.least_cost[rest] == s.least_cost[left]:
                if cost < DROPPED:
                    _add(s, s.halved[first], s.halved[other])
                left = rest
                break


@small
def _price_pairs(s: Swiss, count: int) -> None:
    """Below the criteria's costs lies the order in which the rules generate pairings."""
    for first in range(count):
        s.drop_cost[first] = DROPPED + downfloat_cost(s, s.pool[s.halved[first]])
    for first in range(count):
        a, moved = s.pool[s.halved[first]], s.halved[first] < s.arrivals
        for other in range(first + 1, count):
            b = s.pool[s.halved[other]]
            # A mover takes the first resident, and the upper half is as high as can be.
            order = other << 13 + 4 * max(2 - first, 0) if moved else first * (64 - first)
            cost = colour_cost(s, a, b) + moved * upfloat_cost(s, b) + order
            legal = may_meet(s, a, b) & (s.halved[other] >= s.arrivals)
            apart = s.drop_cost[first] + s.drop_cost[other]
            s.pair_cost[first * SEARCHED + other] = cost if legal else apart
        if count % 2:
            s.pair_cost[first * SEARCHED + count] = s.drop_cost[first]
