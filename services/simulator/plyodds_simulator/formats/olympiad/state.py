"""The state of a Swiss in the form that compiled code works on.

It is one flat record, so functions pass a single pointer and never allocate. Teams are numbered
from 0 in starting order, and game points are counted in halves.
"""

from typing import Any

import numpy as np

from plyodds_common.tournament.model import MAX_ROUNDS, MAX_TEAMS, RoundSheet, Tournament
from plyodds_simulator.monte_carlo.jit import ZERO, compiled, inner, small

Swiss = Any  # a numpy record of SWISS

NOBODY = MAX_TEAMS
NO_WHITE, NO_BLACK = 1, 2
BYE_POINTS, BYE_HALVES = 1, 4
COLOURED, HAD_WHITE = 4, 8
_LEVELS = 2 * MAX_ROUNDS + 3


def per_team(kind: str, *names: str) -> list[tuple[str, str, tuple[int]]]:
    # The odd length keeps the arrays from sharing cache sets, and gives NOBODY a place.
    return [(name, kind, (MAX_TEAMS + 24,)) for name in names]


def _counts(*names: str) -> list[tuple[str, str]]:
    return [(name, "i8") for name in names]


SWISS = np.dtype(
    [
        # What has happened.
        *_counts("teams", "rounds"),
        *per_team("u1", "points", "coloured", "barred", "had_free_point", "present", "everyone"),
        *per_team("i1", "balance"),  # Whites minus Blacks
        *per_team("u4", "colours"),  # a bit per coloured match, 1 for White, the latest lowest
        *per_team("u1", "news"),  # of the open round: match points, COLOURED and HAD_WHITE
        ("met", "u1", (MAX_TEAMS, MAX_TEAMS // 8)),
        ("opponent", "u2", (MAX_ROUNDS, MAX_TEAMS + 24)),
        ("halves", "u1", (MAX_ROUNDS, MAX_TEAMS + 24)),
        ("points_after", "u1", (MAX_ROUNDS, MAX_TEAMS + 24)),
        # The round that was last paired.
        *_counts("pairs", "bye"),
        *per_team("u2", "white", "black"),
        # Score groups: `order` by rank, and where each group starts in it.
        *_counts("groups"),
        *per_team("u2", "order"),
        ("group_start", "i8", (_LEVELS,)),
        ("tally", "i8", (_LEVELS,)),
        ("by_level", "u2", (_LEVELS, MAX_TEAMS + 24)),
        # The group being paired: arrivals, then its own teams; and the group after it.
        *_counts(
            "arrivals",
            "leavers",
            "first_backwards",
            "size",
            "next_from",
            "next_to",
            "careful",
            "bars",
        ),
        *per_team("u2", "pool", "halved", "leaving", "waiting"),
        *per_team("u1", "taken"),
        # Maximum matching.
        *per_team("u2", "nodes", "mate", "parent", "base", "queue"),
        *per_team("u1", "queued", "in_blossom", "on_path"),
        # Ranking and simulation.
        *per_team("i8", "sonneborn", "game_halves", "opponents_points", "keys", "rank_key"),
        *per_team("f4", "form", "tilt", "chance"),
        *per_team("u1", "score"),
        ("odds", "f4", (9, MAX_TEAMS // 2 + 8)),  # [score, pair]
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
def _seat(s: Swiss, now: int, team: int, opponent: int, own: int, other: int, colour: int) -> None:
    s.met[team, opponent >> 3] |= 1 << (opponent & 7)
    s.opponent[now, team], s.halves[now, team] = opponent, own
    points = (own > other) + ((own >= other) & (own > 0))  # nothing for 0-0
    s.news[team] = points | colour


@small
def record_match(
    s: Swiss, now: int, white: int, black: int, white_halves: int, black_halves: int
) -> None:
    """`now` is `s.rounds`, which the caller can keep in a register and we cannot."""
    _seat(s, now, white, black, white_halves, black_halves, ZERO | COLOURED | HAD_WHITE)
    _seat(s, now, black, white, black_halves, white_halves, ZERO | COLOURED)


@small
def record_bye(s: Swiss, team: int) -> None:
    s.halves[s.rounds, team], s.news[team], s.had_free_point[team] = BYE_HALVES, BYE_POINTS, 1


@small
def open_round(s: Swiss) -> None:
    now = s.rounds
    for team in range(s.teams):
        s.opponent[now, team] = NOBODY
    for team in range(s.teams):
        s.halves[now, team] = 0


@inner
def close_round(s: Swiss) -> None:
    """Points and colours follow from the news in one pass, which the compiler vectorises."""
    now = s.rounds
    for team in range(s.teams):
        news = s.news[team]
        had_colour, had_white = np.uint8(news & COLOURED != 0), np.uint8(news & HAD_WHITE != 0)
        colours = np.uint32((s.colours[team] << had_colour) | had_white)
        balance = np.int8(s.balance[team] + 2 * had_white - had_colour)
        coloured = np.uint8(s.coloured[team] + had_colour)
        no_white = (balance >= 2) | (colours & 3 == 3)
        no_black = (balance <= -2) | ((colours & 3 == 0) & (coloured >= 2))
        s.colours[team], s.balance[team], s.coloured[team] = colours, balance, coloured
        s.barred[team] = no_white * NO_WHITE + no_black * NO_BLACK
        s.points[team] += news & 3
        s.news[team] = 0
    for team in range(s.teams):
        s.points_after[now, team] = s.points[team]
    s.rounds += 1


@inner
def rewind(s: Swiss, start: Swiss) -> None:
    """Go back to an earlier state, for the next run."""
    for played in range(start.rounds, s.rounds):
        for team in range(s.teams):
            byte = s.opponent[played, team] % NOBODY >> 3
            s.met[team, byte] = start.met[team, byte]
    s.rounds = start.rounds
    for team in range(s.teams):
        s.points[team], s.had_free_point[team] = start.points[team], start.had_free_point[team]
        s.colours[team], s.coloured[team] = start.colours[team], start.coloured[team]
        s.balance[team], s.barred[team] = start.balance[team], start.barred[team]


@inner
def sort_by_points(s: Swiss, included: Any) -> int:
    """List the included teams in `order` by match points, then starting number; return how many.

    `tally` is left with where each number of points ends, from the most possible down.
    """
    top = 2 * s.rounds
    for level in range(top + 1):
        s.tally[level] = 0
    for team in range(s.teams):
        count = s.tally[s.points[team]]
        s.by_level[s.points[team], np.uint16(count)] = team
        s.tally[s.points[team]] = count + included[team]
    end = 0
    for level in range(top + 1):
        s.group_start[level] = s.tally[top - level]
    for level in range(top + 1):
        for place in range(s.group_start[level]):
            s.order[np.uint16(end + place)] = s.by_level[top - level, place]
        s.tally[level] = end = end + s.group_start[level]
    return end


@compiled
def _record_round(state: Any, matches: Any, byes: Any) -> None:
    s = state[0]
    open_round(s)
    for row in range(len(matches)):
        white, black = matches[row, 0], matches[row, 1]
        white_halves, black_halves = matches[row, 2], matches[row, 3]
        record_match(s, s.rounds, white, black, white_halves, black_halves)
        if matches[row, 4]:  # a forfeit is a meeting with no colours
            s.news[white] &= 3
            s.news[black] &= 3
            s.had_free_point[white] |= white_halves > black_halves
            s.had_free_point[black] |= black_halves > white_halves
    for team in byes:
        record_bye(s, team)
    close_round(s)


def team_index(tournament: Tournament) -> dict[str, int]:
    return {team.name: index for index, team in enumerate(tournament.teams)}


def swiss_after(tournament: Tournament, rounds: int) -> Any:
    """The state after some finished rounds, as an array of one record."""
    state = np.zeros(1, SWISS)
    state["teams"], state["everyone"] = len(tournament.teams), 1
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
