"""Applying a list of tie-breaks to those who are level, in compiled code."""

from typing import Any, NamedTuple

from plyodds_common.tournament.model import MAX_TEAMS
from plyodds_simulator.formats.tiebreaks.named import DIRECT_ENCOUNTER, LOTS, PLAYING_OFF
from plyodds_simulator.formats.tiebreaks.results import FORFEIT, NO_OPPONENT, Results
from plyodds_simulator.formats.tiebreaks.values import Field, add_up, value_of
from plyodds_simulator.monte_carlo.jit import compiled, inner, small

_WHOLE = 720_720  # which any number of meetings up to 16 divides


class Ranked(NamedTuple):
    """The final ranking of many runs."""

    order: Any  # [run, rank]
    place: Any  # [run, player]: from 1, and equal for those whom the rules do not part
    level: Any  # [run]: how many are level for first at the play-off, or else at the list's end


@compiled
def break_ties(
    field: Any, rules: Any, results: Results, points: Any, lots: Any, out: Ranked
) -> None:
    """`out.order` is by points already. The last of `rules` is for lots that change no place."""
    f, players = field[0], points.shape[1]
    for run in range(len(points)):
        order, place = out.order[run], out.place[run]
        for rank in range(players):
            level = rank > 0 and points[run, order[rank]] == points[run, order[rank - 1]]
            place[order[rank]] = place[order[rank - 1]] if level else rank + 1
        add_up(f, results, run)
        for step in range(len(rules)):
            method, last = rules[step, 0], step == len(rules) - 1
            if (method == PLAYING_OFF or last) and not out.level[run]:
                out.level[run] = _end_of_tie(order, place, 0)
            first = players if method == PLAYING_OFF else 0
            while first < players - 1:
                end = _end_of_tie(order, place, first)
                if end - first > 1:
                    tied = order[first:end]
                    if method == DIRECT_ENCOUNTER:
                        _direct_encounter(f, results, run, tied, place)
                    elif method == LOTS:
                        for at in range(len(tied)):
                            f.keys[at] = lots[run, tied[at]] * 2.0**40
                    else:
                        for at in range(len(tied)):
                            f.keys[at] = value_of(f, results, run, tied[at], rules[step])
                    _sort(f.keys, tied)
                    if not last and _part(f.keys, tied, place) and method == DIRECT_ENCOUNTER:
                        continue  # it is applied again to those who are still level
                first = end


@compiled
def list_values(field: Any, rules: Any, results: Results, values: Any) -> None:
    """Fill in the first run's `values[rule, player]`."""
    for run in range(1):
        add_up(field[0], results, run)
        for step in range(len(rules)):
            for player in range(values.shape[1]):
                values[step, player] = value_of(field[0], results, run, player, rules[step])


@small
def _end_of_tie(order: Any, place: Any, first: int) -> int:
    end = first + 1
    while end < len(order) and place[order[end]] == first + 1:
        end += 1
    return end


@inner
def _sort(keys: Any, tied: Any) -> None:
    """Both by key, the highest first, and then by starting number."""
    for at in range(len(tied)):
        packed, to = keys[at] * MAX_TEAMS + MAX_TEAMS - 1 - tied[at], at
        while to and keys[to - 1] < packed:
            keys[to] = keys[to - 1]
            to -= 1
        keys[to] = packed
    for at in range(len(tied)):
        tied[at], keys[at] = MAX_TEAMS - 1 - keys[at] % MAX_TEAMS, keys[at] // MAX_TEAMS


@small
def _part(keys: Any, tied: Any, place: Any) -> bool:
    """Give sorted players their places, and say whether any was parted from the rest."""
    first = latest = place[tied[0]]
    for at in range(1, len(tied)):
        latest = latest if keys[at] == keys[at - 1] else first + at
        place[tied[at]] = latest
    return bool(latest != first)


@inner
def _direct_encounter(f: Field, results: Results, run: int, tied: Any, place: Any) -> None:
    """Article 6: set `f.keys` from the games among `tied`, whom it may reorder."""
    rounds, all_met = results.opponent.shape[1], True
    for seat in range(len(tied)):
        player, games, unmet = tied[seat], 0, len(tied) - 1
        for at in range(rounds):
            opponent = results.opponent[run, at, player]
            excluded = f.swiss and results.flags[run, at, player] & FORFEIT  # 6.1.1
            if opponent != NO_OPPONENT and place[opponent] == place[player] and not excluded:
                unmet -= f.met[opponent] == 0
                f.met[opponent] += 1
                f.terms[games], games = at, games + 1
        f.keys[seat] = 0
        for at in f.terms[:games]:  # repeated meetings are averaged (6.1.2)
            meetings = f.met[results.opponent[run, at, player]]
            f.keys[seat] += results.halves[run, at, player] * (_WHOLE // meetings)
        for at in f.terms[:games]:
            f.met[results.opponent[run, at, player]] = 0
        f.best[player] = f.keys[seat] + unmet * f.win * _WHOLE
        all_met &= unmet == 0
    if f.swiss and not all_met:  # only those whom no missing game could catch are parted (6.3)
        _sort(f.keys, tied)
        sure, best_below = len(tied), -1
        for seat in range(len(tied) - 1, -1, -1):
            sure = sure if f.keys[seat] > best_below else seat
            best_below = max(best_below, f.best[tied[seat]])
        for seat in range(sure, len(tied)):
            f.keys[seat] = 0
