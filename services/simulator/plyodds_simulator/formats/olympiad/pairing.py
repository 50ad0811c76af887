"""Pairing a round by FIDE's Olympiad rules of 2022: the bye, and the order of groups."""

from collections.abc import Collection

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import Match, RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.colours import give_colours
from plyodds_simulator.formats.olympiad.score_groups import pair_group
from plyodds_simulator.formats.olympiad.state import (
    NOBODY,
    Swiss,
    sort_by_points,
    swiss_after,
)
from plyodds_simulator.monte_carlo.jit import ONE, ZERO, compiled, inner, small
from plyodds_simulator.monte_carlo.vector import copy_run, padded


def pair_next_round(tournament: Tournament, after: int, present: Collection[str]) -> RoundSheet:
    """Pair the teams present from the results of the first `after` rounds, top table first."""
    names = [team.name for team in tournament.teams]
    state = swiss_after(tournament, after)
    state["present"][0, : len(names)] = [name in present for name in names]
    if not pair_round(state[0]):
        raise InputError(f"round {after + 1} cannot be paired without two teams meeting again")
    s = state[0]
    points = s["points"].astype(int)

    def precedence(pair: tuple[int, int]) -> tuple[int, ...]:
        higher = min(pair, key=lambda team: (-points[team], team))
        return -points[higher], -points[list(pair)].sum(), higher

    pairs = zip(s["white"][: s["pairs"]].tolist(), s["black"].tolist(), strict=False)
    matches = (
        Match(table=table, white=names[white], black=names[black])
        for table, (white, black) in enumerate(sorted(pairs, key=precedence), start=1)
    )
    return RoundSheet(matches=tuple(matches), byes=() if s["bye"] == NOBODY else (names[s["bye"]],))


@compiled
def pair_round(s: Swiss) -> bool:
    """Fill in `white`, `black` and `bye`. False only if a rematch cannot be avoided."""
    playing = _rank_and_choose_bye(s)
    s.pairs = 0
    if playing == 0:
        return True
    median = _find_groups(s, playing)
    for place in range(playing - s.group_start[median + 1]):
        s.reversed[place] = s.order[np.uint64(playing - 1 - place)]
    # While the median group cannot be completed, it is sent more floaters: from above for as
    # long as there are any, and then from below.
    above = s.group_start[median] // 2
    for widening in range(playing // 2 + 1):
        s.pairs, s.first_backwards = 0, NOBODY
        for team in range(padded(s.teams)):
            s.taken[team] = 0
        downs = _pair_side(s, median, ONE, min(widening, above))
        for place in range(downs):
            s.waiting[place] = s.pool[place]
        ups = _pair_side(s, median, -ONE, max(widening - above, 0))
        for place in range(ups - 1, -1, -1):
            s.pool[downs + place] = s.pool[place]
        for place in range(downs):
            s.pool[place] = s.waiting[place]
        s.arrivals = downs + ups
        s.first_backwards = downs  # this group is not mirrored, so upfloaters start from its end
        _fill_pool(s, median, ONE)
        s.next_from = s.next_to = 0
        pair_group(s, ZERO)
        if s.arrivals == 0:
            give_colours(s)
            return True
    return False


@inner
def _rank_and_choose_bye(s: Swiss) -> int:
    """Sort the teams present by match points, then starting number, and take out the bye."""
    top, present = 2 * s.rounds, sort_by_points(s, s.present)
    s.bye = NOBODY
    if present % 2 == 0:
        return present
    last = present - 1
    while last >= 0 and s.had_free_point[s.order[last]]:
        last -= 1
    last = last if last >= 0 else present - 1
    s.bye = s.order[last]
    for place in range(last, present - 1):
        s.order[place] = s.order[place + 1]
    for level in range(top - s.points[s.bye], top + 1):
        s.tally[level] -= 1
    return present - 1


@inner
def _find_groups(s: Swiss, playing: int) -> int:
    """Note where each score group starts, and return the median one. `tally` holds their ends."""
    groups = median = s.group_start[0] = 0
    for level in range(2 * s.rounds + 1):
        if s.tally[level] > s.group_start[groups]:
            groups += 1
            s.group_start[groups] = s.tally[level]
            median += s.tally[level] <= playing // 2
    s.groups = groups
    return median


@inner
def _pair_side(s: Swiss, median: int, step: int, give_up: int) -> int:
    """Pair from the top (step 1) or the bottom (-1) up to the median; return who is left over.

    The groups nearest the median give up `give_up` pairs between them.
    """
    s.arrivals = 0
    for group in range(0 if step > 0 else s.groups - 1, median, step):
        following = group + step
        s.next_from, s.next_to = s.group_start[following], s.group_start[following + 1]
        if step > 0:
            nearer = s.group_start[median] - s.next_from
        else:
            nearer = s.next_to - s.group_start[median + 1]
        _fill_pool(s, group, step)
        pair_group(s, max(give_up - (nearer + s.size % 2) // 2, 0))
    return s.arrivals  # type: ignore[no-any-return]


@small
def _fill_pool(s: Swiss, group: int, step: int) -> None:
    """Below the median, everything is mirrored."""
    start, end = s.group_start[group], s.group_start[group + 1]
    if step > 0:
        copy_run(s.pool, s.arrivals, s.order, start, end - start)
    else:
        copy_run(s.pool, s.arrivals, s.reversed, s.group_start[s.groups] - end, end - start)
    s.size = s.arrivals + end - start
