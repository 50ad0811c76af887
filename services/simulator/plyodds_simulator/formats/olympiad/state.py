"""The state of a Swiss in the form that compiled code works on.

It is one flat record, so functions pass a single pointer and never allocate. Teams are numbered
from 0 in starting order, and game points are counted in halves.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from plyodds_common.tournament.model import MAX_ROUNDS, MAX_TEAMS, RoundSheet, Tournament
from plyodds_simulator.monte_carlo.jit import ZERO, compiled, inner, small
from plyodds_simulator.monte_carlo.vector import WORD, count_bits, equal_bits, padded

Swiss = Any  # a numpy record of SWISS

NOBODY = MAX_TEAMS
NO_WHITE, NO_BLACK = 1, 2
BYE_POINTS, BYE_HALVES = 1, 4
COLOURED, HAD_WHITE = 4, 8
ALL_BARS = 0xFF  # as `bars`, which is 0 while they are dropped
LATEST = 31  # the bit of `colours`
_LEVELS = 2 * MAX_ROUNDS + 3
_AT_ONCE = 8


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
        *per_team("u4", "colours"),  # a bit per coloured match, 1 for White, the latest highest
        *per_team("u1", "last_two"),  # of `colours`, where they are quicker to work on
        *per_team("u1", "bar_kind", "clashes"),  # a's `clashes` and b's kind share a bit if they do
        *per_team("u1", "news"),  # of the open round: match points, COLOURED and HAD_WHITE
        ("met", "u8", (MAX_TEAMS // WORD, MAX_TEAMS + 24)),  # [word, team]: a bit per opponent
        ("opponent", "u2", (MAX_ROUNDS, MAX_TEAMS + 24)),
        ("halves", "u1", (MAX_ROUNDS, MAX_TEAMS + 24)),
        ("points_after", "u1", (MAX_ROUNDS, MAX_TEAMS + 24)),
        # The round that was last paired.
        *_counts("pairs", "bye"),
        *per_team("u2", "white", "black", "swapped"),
        *per_team("i8", "claim"),
        *per_team("u1", "need", "due_black"),
        # Score groups: `order` by rank, and where each group starts in it.
        *_counts("groups"),
        *per_team("u2", "order", "reversed"),
        ("group_start", "i8", (_LEVELS,)),
        ("tally", "i8", (_LEVELS,)),
        ("included", "u8", (MAX_TEAMS // WORD,)),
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
        *per_team("u4", "sonneborn", "game_halves", "opponents_points", "least"),
        *per_team("i8", "keys", "rank_key"),
        *per_team("f4", "form", "tilt", "chance"),
        *per_team("u1", "score", "faced"),
        ("odds", "f4", (9, MAX_TEAMS // 2 + 8)),  # [score, pair]
    ],
    align=True,
)


@small
def have_met(s: Swiss, a: int, b: int) -> Any:
    return (np.int64(s.met[b >> 6, a]) >> (b & 63)) & 1


@small
def note_meeting(s: Swiss, team: int, opponent: Any) -> None:
    s.met[opponent >> 6, team] |= np.uint64(1 << (opponent & 63))


@small
def clash(s: Swiss, a: int, b: int) -> bool:
    """Whether both ways of giving them colours are barred."""
    return s.clashes[a] & s.bar_kind[b] != 0  # type: ignore[no-any-return]


@small
def can_meet(s: Swiss, a: int, b: int) -> bool:
    return (have_met(s, a, b) | (s.bars & s.clashes[a] & s.bar_kind[b])) == 0  # type: ignore[no-any-return]


@small
def add_pair(s: Swiss, a: int, b: int) -> None:
    s.white[s.pairs], s.black[s.pairs] = a, b  # colours come later
    s.taken[a] = s.taken[b] = 1
    s.pairs += 1


@small
def list_free(s: Swiss, into: Any) -> int:
    """List the teams of `s.pool` that are not taken, and count them."""
    count = ZERO
    for place in range(s.size):
        team = s.pool[place]
        into[np.uint16(count)] = team
        count += s.taken[team] == 0
    return count


@small
def _seat(s: Swiss, now: int, team: int, opponent: int, halves: int, news: Any) -> None:
    note_meeting(s, team, opponent)
    s.opponent[now, team], s.halves[now, team], s.news[team] = opponent, halves, news


@small
def record_match(
    s: Swiss, now: Any, white: int, black: int, white_halves: int, black_halves: int
) -> None:
    """`now` is `s.rounds`, which the caller can keep in a register and we cannot."""
    lead = np.int64(white_halves > black_halves) - np.int64(white_halves < black_halves)
    played = np.int64(white_halves + black_halves > 0)  # there is nothing for 0-0
    _seat(s, now, white, black, white_halves, played + lead + COLOURED + HAD_WHITE)
    _seat(s, now, black, white, black_halves, played - lead + COLOURED)


@small
def record_bye(s: Swiss, team: int) -> None:
    s.halves[s.rounds, team], s.news[team], s.had_free_point[team] = BYE_HALVES, BYE_POINTS, 1


@small
def open_round(s: Swiss) -> None:
    now = s.rounds
    for team in range(padded(s.teams)):
        s.opponent[now, team] = NOBODY
    for team in range(padded(s.teams)):
        s.halves[now, team] = 0


@inner
def close_round(s: Swiss) -> None:
    """Points and colours follow from the news, in passes that the compiler can vectorise."""
    now = s.rounds
    for team in range(padded(s.teams)):
        news = s.news[team]
        had_colour, had_white = np.uint8(news & COLOURED != 0), np.uint8(news & HAD_WHITE != 0)
        s.colours[team] = colours = np.uint32(s.colours[team] >> had_colour | had_white << LATEST)
        s.last_two[team] = colours >> (LATEST - 1)
    for team in range(padded(s.teams)):
        news = s.news[team]
        had_colour, had_white = np.uint8(news & COLOURED != 0), np.uint8(news & HAD_WHITE != 0)
        s.balance[team] += 2 * had_white - had_colour
        s.coloured[team] += had_colour
        s.points[team] += news & 3
        s.news[team] = 0
    for team in range(padded(s.teams)):
        s.points_after[now, team] = s.points[team]
    _bar_colours(s)
    s.rounds += 1


@small
def _bar_colours(s: Swiss) -> None:
    for team in range(padded(s.teams)):
        balance, last_two = s.balance[team], s.last_two[team]
        no_white = (balance >= 2) | (last_two == 3)
        no_black = (balance <= -2) | ((last_two == 0) & (s.coloured[team] >= 2))
        s.barred[team] = no_white * NO_WHITE + no_black * NO_BLACK
        both = no_white & no_black  # which clashes with anyone, from either side
        s.bar_kind[team] = s.barred[team] | 4 * both | 8
        s.clashes[team] = s.barred[team] | 4 | 8 * both


@inner
def rewind(s: Swiss, start: Swiss) -> None:
    """Go back to an earlier state, for the next run."""
    s.rounds, teams = start.rounds, padded(s.teams)
    for word in range((teams + WORD - 1) // WORD):
        for team in range(teams):
            s.met[word, team] = start.met[word, team]
    for team in range(teams):
        s.points[team], s.had_free_point[team] = start.points[team], start.had_free_point[team]
    for team in range(teams):
        s.colours[team], s.coloured[team] = start.colours[team], start.coloured[team]
    for team in range(teams):
        s.balance[team], s.last_two[team] = start.balance[team], start.last_two[team]
    _bar_colours(s)


@inner
def sort_by_points(s: Swiss, included: Any) -> int:
    """List the included teams in `order` by match points, then starting number; return how many.

    `tally` is left with where each number of points ends, from the most possible down.
    """
    top, words, end = 2 * s.rounds, (s.teams + WORD - 1) // WORD, ZERO
    for word in range(words):
        s.included[word] = equal_bits(included, word * WORD, 1)
    for level in range(top + 1):
        for word in range(words):
            first = word * WORD
            members = equal_bits(s.points, first, top - level) & s.included[word]
            place, end = end, end + count_bits(members)
            while place < end:  # too many are written, so that this is seldom mispredicted
                for step in range(_AT_ONCE):
                    s.order[np.uint16(place) + step] = first + np.int64(trailing_zeros(members))
                    members &= members - np.uint64(1)
                place += _AT_ONCE
        s.tally[level] = end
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
    state["teams"] = len(tournament.teams)
    state["everyone"][0, : len(tournament.teams)] = 1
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
