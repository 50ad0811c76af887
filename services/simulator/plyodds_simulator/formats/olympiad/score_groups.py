"""Pairing one score group by the Olympiad's rules.

Each step must leave the greatest number of pairs reachable, and a maximum matching says whether
it does. That is slow, so a group is first paired without looking: if every step's first choice
works out, that proves each of them right. Only otherwise is it paired again, carefully.
"""

from plyodds_simulator.formats.olympiad.blossom import most_pairs
from plyodds_simulator.formats.olympiad.halves import pair_the_rest
from plyodds_simulator.formats.olympiad.state import (
    ALL_BARS,
    Swiss,
    add_pair,
    can_meet,
    have_met,
    list_free,
)
from plyodds_simulator.monte_carlo.jit import inner, small


@inner
def pair_group(s: Swiss, give_up: int) -> None:
    """Pair `s.pool`, making `give_up` fewer pairs than it could. Leavers become its arrivals."""
    first_pair = s.pairs
    s.bars, s.careful = ALL_BARS, 0
    if give_up or not _try_group(s, s.size // 2):
        s.pairs, s.careful = first_pair, 1
        for place in range(s.size):
            s.taken[s.pool[place]] = 0
        _try_group(s, max(_pairs_possible(s) - give_up, 0))
    for leaver in range(s.leavers):  # their places are in order, so none is overwritten unread
        s.pool[leaver] = s.pool[s.leaving[leaver]]
        s.taken[s.pool[leaver]] = 0
    s.arrivals = s.leavers


@inner
def _pairs_possible(s: Swiss) -> int:
    """Colour bars are dropped for the group if they would send out more floaters."""
    with_bars = _most_free_pairs(s)
    if with_bars == s.size // 2:
        return with_bars
    s.bars = 0
    without = _most_free_pairs(s)
    s.bars = ALL_BARS * (without == with_bars)
    return without


@inner
def _most_free_pairs(s: Swiss) -> int:
    return most_pairs(s, list_free(s, s.nodes))


@small
def _reachable(s: Swiss, pairs: int) -> bool:
    return not s.careful or pairs == 0 or _most_free_pairs(s) >= pairs


@small
def _unpair(s: Swiss) -> None:
    s.pairs -= 1
    s.taken[s.white[s.pairs]] = s.taken[s.black[s.pairs]] = 0


@inner
def _try_group(s: Swiss, pairs: int) -> bool:
    leavers, s.leavers = s.size - 2 * pairs, 0
    for place in range(s.arrivals):
        if pairs and _serve_arrival(s, place, pairs):
            pairs -= 1
        elif not s.careful:
            return False
    for _ in range(leavers):
        _send_one_out(s, pairs)
    return pair_the_rest(s, pairs)


@inner
def _serve_arrival(s: Swiss, arrival: int, pairs: int) -> bool:
    """A floater takes the first team it can; if colours bar them all, the first it has not met."""
    floater, backwards = s.pool[arrival], arrival >= s.first_backwards
    any_compatible = False
    for ignoring_bars in range(1 + s.careful):
        for turn in range(s.size - s.arrivals):
            team = s.pool[s.size - 1 - turn if backwards else s.arrivals + turn]
            if s.taken[team] or have_met(s, floater, team):
                continue
            if ignoring_bars or can_meet(s, floater, team):
                any_compatible = True
                add_pair(s, floater, team)
                if _reachable(s, pairs - 1):
                    return True
                _unpair(s)
        if any_compatible:
            break
    return False


@inner
def _send_one_out(s: Swiss, pairs: int) -> None:
    """An unserved arrival goes on; else the last team that can, by choice one that fits there."""
    for anywhere in range(2):
        for turn in range(s.size):
            own = turn >= s.arrivals
            place = s.size - 1 - (turn - s.arrivals) if own else turn
            team = s.pool[place]
            if s.taken[team]:
                continue
            s.taken[team] = 1
            if _reachable(s, pairs) and (anywhere or not own or not pairs or _fits_next(s, team)):
                _note_leaver(s, place)
                return
            s.taken[team] = 0


@small
def _note_leaver(s: Swiss, place: int) -> None:
    slot = s.leavers
    while slot and s.leaving[slot - 1] > place:
        s.leaving[slot] = s.leaving[slot - 1]
        slot -= 1
    s.leaving[slot] = place
    s.leavers += 1


@inner
def _fits_next(s: Swiss, team: int) -> bool:
    """Whether the next group has an opponent for it, and can then still be paired."""
    count: int = s.next_to - s.next_from
    if count > 2 * s.rounds:  # everyone there can still meet at least half of the others
        return True
    unmet = 0
    s.nodes[0] = team
    for place in range(count):
        s.nodes[place + 1] = s.order[s.next_from + place]
        unmet += 1 - have_met(s, team, s.nodes[place + 1])
    bars, s.bars = s.bars, 0  # that group would drop its bars if it had to
    fits = unmet > 0 and most_pairs(s, count + 1) == (count + 1) // 2
    s.bars = bars
    return fits
