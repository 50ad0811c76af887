"""The state of a Swiss in the form that compiled code works on.

It is one flat record, so functions pass a single pointer and never allocate. Teams are numbered
from 0 in starting order, and game points are counted in halves.
"""

from typing import Any

import numpy as np

from plyodds_common.tournament import MAX_ROUNDS, MAX_TEAMS, RoundSheet, Tournament
from plyodds_simulator.compiled import ONE, ZERO, compiled, small

Swiss = Any  # a numpy record of SWISS

NOBODY = MAX_TEAMS
NO_WHITE, NO_BLACK = 1, 2
BYE_POINTS, BYE_HALVES = 1, 4
_LEVELS = 2 * MAX_ROUNDS + 3


def _per_team(kind: str, *names: str) -> list[tuple[str, str, tuple[int]]]:
    # The odd length keeps the arrays from sharing cache sets, and gives NOBODY a place.
    return [(name, kind, (MAX_TEAMS + 24,)) for name in names]


def _counts(*names: str) -> list[tuple[str, str]]:
    return [(name, "i8") for name in names]


SWISS = np.dtype(
    [
        # What has happened.
        *_counts("teams", "rounds"),
        *_per_team("u1", "points", "coloured", "barred", "had_free_point", "present"),
        *_per_team("i1", "balance"),  # Whites minus Blacks
        *_per_team("u4", "colours"),  # a bit per coloured match, 1 for White, the latest lowest
        ("met", "u1", (MAX_TEAMS, MAX_TEAMS // 8)),
        ("opponent", "u2", (MAX_ROUNDS, MAX_TEAMS + 24)),
        ("halves", "u1", (MAX_ROUNDS, MAX_TEAMS + 24)),
        ("points_after", "u1", (MAX_ROUNDS, MAX_TEAMS + 24)),
        # The round that was last paired.
        *_counts("pairs", "bye"),
        *_per_team("u2", "white", "black"),
        # Score groups: `order` by rank, and where each group starts in it.
        *_counts("groups"),
        *_per_team("u2", "order"),
        ("group_start", "i8", (_LEVELS,)),
        ("tally", "i8", (_LEVELS,)),
        # The group being paired: arrivals, then its own teams; and the group after it.
        *_counts("arrivals", "first_backwards", "size", "next_from", "next_to", "careful", "bars"),
        *_per_team("u2", "pool", "halved", "waiting"),
        *_per_team("u1", "taken", "leaving"),
        # Maximum matching.
        *_per_team("u2", "nodes", "mate", "parent", "base", "queue"),
        *_per_team("u1", "queued", "in_blossom", "on_path"),
        # Ranking and simulation.
        *_per_team("i8", "sonneborn", "game_halves", "opponents_points", "dropped", "rank_key"),
        *_per_team("f4", "form"),
        ("cumulative", "f4", (MAX_TEAMS // 2, 9)),
    ],
    align=True,
)


@small
def have_met(s: Swiss, a: int, b: int) -> int:
    return (s.met[a, b >> 3] >> (b & 7)) & 1  # type: ignore[no-any-return]


@small
def clash(s: Swiss, a: int, b: int) -> bool:
    """Whether both ways of giving them colours are barred."""
    barred = s.barred[b]
    mirrored = ((barred << 1) | (barred >> 1)) & 3
    return (s.barred[a] | mirrored) == NO_WHITE | NO_BLACK  # type: ignore[no-any-return]


@small
def can_meet(s: Swiss, a: int, b: int) -> bool:
    return (have_met(s, a, b) | (s.bars & clash(s, a, b))) == 0  # type: ignore[no-any-return]


@small
def _give_colour(s: Swiss, team: int, white: int) -> None:
    colours = (np.int64(s.colours[team]) << 1) | white
    balance = s.balance[team] + 2 * white - 1
    coloured = s.coloured[team] + 1
    s.colours[team], s.balance[team], s.coloured[team] = colours, balance, coloured
    no_white = (balance >= 2) | (colours & 3 == 3)
    no_black = (balance <= -2) | ((colours & 3 == 0) & (coloured >= 2))
    s.barred[team] = no_white * NO_WHITE + no_black * NO_BLACK


@small
def _credit(s: Swiss, team: int, opponent: int, own: int, other: int) -> None:
    s.met[team, opponent >> 3] |= 1 << (opponent & 7)
    s.opponent[s.rounds, team] = opponent
    s.halves[s.rounds, team] = own
    s.points[team] += (own > other) + ((own >= other) & (own > 0))  # nothing for 0-0


@small
def record_match(s: Swiss, white: int, black: int, white_halves: int, black_halves: int) -> None:
    _credit(s, white, black, white_halves, black_halves)
    _credit(s, black, white, black_halves, white_halves)
    _give_colour(s, white, ONE)
    _give_colour(s, black, ZERO)


@small
def record_bye(s: Swiss, team: int) -> None:
    s.halves[s.rounds, team] = BYE_HALVES
    s.points[team] += BYE_POINTS
    s.had_free_point[team] = 1


@small
def open_round(s: Swiss) -> None:
    for team in range(s.teams):
        s.opponent[s.rounds, team] = NOBODY
        s.halves[s.rounds, team] = 0


@small
def close_round(s: Swiss) -> None:
    for team in range(s.teams):
        s.points_after[s.rounds, team] = s.points[team]
    s.rounds += 1


@compiled
def _record_round(state: Any, matches: Any, byes: Any) -> None:
    s = state[0]
    open_round(s)
    for row in range(len(matches)):
        white, black = matches[row, 0], matches[row, 1]
        white_halves, black_halves = matches[row, 2], matches[row, 3]
        if matches[row, 4]:  # a forfeit is a meeting with no colours
            _credit(s, white, black, white_halves, black_halves)
            _credit(s, black, white, black_halves, white_halves)
            s.had_free_point[white] |= white_halves > black_halves
            s.had_free_point[black] |= black_halves > white_halves
        else:
            record_match(s, white, black, white_halves, black_halves)
    for team in byes:
        record_bye(s, team)
    close_round(s)


def team_index(tournament: Tournament) -> dict[str, int]:
    return {team.name: index for index, team in enumerate(tournament.teams)}


def swiss_after(tournament: Tournament, rounds: int) -> Any:
    """The state after some finished rounds, as an array of one record."""
    state = np.zeros(1, SWISS)
    state["teams"] = len(tournament.teams)
    index = team_index(tournament)
    for sheet in tournament.rounds[:rounds]:
        _record_round(
            state, _match_rows(sheet, index), np.array([index[t] for t in sheet.byes], "i8")
        )
    return state


def _match_rows(sheet: RoundSheet, index: dict[str, int]) -> Any:
    rows = [
        (index[m.white], index[m.black], 2 * (m.white_gp or 0), 2 * (m.black_gp or 0), m.forfeit)
        for m in sheet.matches
    ]
    return np.array(rows, "i8").reshape(-1, 5)
