"""The rounds of a tournament, from its tables of matches and of boards."""

import logging
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plyodds_common.chess.names import fold
from plyodds_common.chess.person_names import is_nobody
from plyodds_common.tournament.model import (
    MAX_ROUNDS,
    MAX_TEAMS,
    Board,
    Match,
    Player,
    RoundSheet,
    game_id,
)
from plyodds_common.tournament.notation import (
    read_fide_id,
    read_match_score,
    read_number,
    read_rating,
    read_result,
    read_round,
)
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.row import Row
from plyodds_ingest.tables.teams import IDLE_WORDS, TeamList

log = logging.getLogger(__name__)

_SIDES = ("white", "black")
_STATUS_WORDS = {
    "played": "|played|finished|complete|completed|paired|pending|scheduled",
    "forfeit": "forfeit|forfeited|double forfeit|ff|walkover|walk over|w o|wo|default|defaulted",
    **IDLE_WORDS,
}
_SCORE = "result|score"  # one column in place of white_gp and black_gp


@dataclass
class _RoundRows:
    """What the table of matches has said of one round so far."""

    matches: dict[int, Match] = field(default_factory=dict)  # by table
    idle: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by status
    lines: dict[str, int] = field(default_factory=dict)  # by team
    pointless: list[Row] = field(default_factory=list)  # 0-0, and not said to be a forfeit


def read_rounds(matches: Path, boards: Path | None, teams: TeamList, size: int) -> list[RoundSheet]:
    """`size` is the number of boards in a match."""
    line_ups = _line_ups(boards, teams, size) if boards else {}
    rounds: dict[int, _RoundRows] = defaultdict(_RoundRows)
    columns = ["round", "white_no", "black_no", f"white_gp|{_SCORE}", f"black_gp|{_SCORE}"]
    rows = read_table(matches, columns, ["table", "status"], MAX_TEAMS * MAX_ROUNDS)
    disputed = []
    for row in rows:
        number = _round_number(row)
        own, (status, names) = rounds[number], _pairing(row, teams)
        for team in names:
            if team in own.lines:
                first = own.lines[team]
                raise row.error(f"{team} is in round {number} twice; see also line {first}")
            own.lines[team] = row.line
        if status in IDLE_WORDS:
            _check_idle_points(row, status, size)
            own.idle[status] += names
            continue
        table = row.whole("table") or len(own.matches) + 1
        if table in own.matches:
            raise row.error(f"round {number} has two matches on table {table}")
        line_up = line_ups.pop((number, frozenset(names)), [])
        match = own.matches[table] = _match(row, table, names, status, line_up, teams, size)
        if (
            match.finished
            and match.decided(size)
            and match.board_points() != (match.white_gp, match.black_gp)
        ):
            disputed.append(row)
        if match.white_gp == match.black_gp == 0 and not match.forfeit:
            own.pointless.append(row)
    if disputed:
        more = f", as do {len(disputed) - 1} more" * (len(disputed) > 1)
        log.warning(
            "%s: this score counts, but differs from its boards' sum%s", disputed[0].place, more
        )
    if strays := [row for line_up in line_ups.values() for row in line_up]:
        log.warning(
            "%s: %d boards belong to no match in %s", strays[0].place, len(strays), matches.name
        )
    if size > 1:  # in an individual event, games that are missing stay owed
        _warn_of_absences(matches, rounds, teams)
    return [_sheet(rounds[number]) for number in range(1, max(rounds, default=0) + 1)]


def _warn_of_absences(path: Path, rounds: Mapping[int, _RoundRows], teams: TeamList) -> None:
    """A row that was deleted by mistake would be a zero for both of its teams."""
    absent = [
        f"{team.name} in round {number}"
        for number, rows in sorted(rounds.items())
        for team in teams.teams.values()
        if rows.matches and team.name not in rows.lines
    ]
    if absent:
        log.warning(
            "%s has no row for %s%s, so no points are counted there; a row with the status "
            "unpaired confirms that",
            path,
            ", ".join(absent[:3]),
            f" and {len(absent) - 3} more" * (len(absent) > 3),
        )


def _sheet(rows: _RoundRows) -> RoundSheet:
    matches = tuple(rows.matches.values())
    if len(rows.pointless) == len(matches) > 1 and not any(
        m.board_points() > (0, 0) for m in matches
    ):
        matches = tuple(match.unplayed() for match in matches)  # as sites show them before play
    elif rows.pointless:
        log.warning(
            "%s: 0-0 counts as played; leave the game points of an unfinished match blank, "
            "or set its status to forfeit",
            rows.pointless[0].place,
        )
    byes, unpaired = tuple(rows.idle["bye"]), tuple(rows.idle["unpaired"])
    return RoundSheet(matches=matches, byes=byes, unpaired=unpaired)


def _round_number(row: Row) -> int:
    number = row.read("round", read_round)
    if number is None:
        raise row.error("round is blank")
    if not 1 <= number <= MAX_ROUNDS:
        raise row.error(f"round is {number}; rounds run from 1 to the limit of {MAX_ROUNDS}")
    return number


def _pairing(row: Row, teams: TeamList) -> tuple[str, list[str]]:
    """A row's status, and the one or two teams that it is about."""
    written = fold(row.text("status") or "")
    status = next((s for s, words in _STATUS_WORDS.items() if written in words.split("|")), None)
    if status is None:
        choices = ", ".join(_STATUS_WORDS)
        raise row.error(f"status is {row.text('status')!r}; write one of {choices}")
    stand_ins = {side: teams.stand_in(row, f"{side}_no") for side in _SIDES}
    names = [teams.name(row, f"{side}_no") for side in _SIDES if stand_ins[side] is None]
    if not names:
        raise row.error("white_no and black_no name no team")
    if len(names) == 2:
        if status in IDLE_WORDS:
            raise row.error(f"status is {status}, which is for one team, but two are given")
        return status, names
    status = status if status in IDLE_WORDS else next(filter(None, stand_ins.values()), "")
    if not status:
        raise row.error(f"{names[0]} has no opponent; if that is so, set status to bye or unpaired")
    return status, names


def _check_idle_points(row: Row, status: str, size: int) -> None:
    """The rules and not the table say what a round without a match is worth."""
    due = size / 2 if status == "bye" and size > 1 else 0
    texts = (row.text(f"{side}_gp") or "" for side in _SIDES)
    points = [read_number(text) or 0 for text in texts if re.fullmatch(r"\d([.,]\d|½)?", text)]
    if max(points, default=0) not in (0, due):
        log.warning(
            "%s: by the rules, %s is worth %g game points, not %g",
            row.place,
            status,
            due,
            max(points),
        )


def _match(
    row: Row,
    table: int,
    names: Sequence[str],
    status: str,
    line_up: Sequence[Row],
    teams: TeamList,
    size: int,
) -> Match:
    score, marked = _score(row, size)
    if status == "forfeit" and score is None:
        raise row.error(f"a forfeit needs its game points: {size} and 0, or 0 for both")
    no_games = len(line_up) == size and all(b.read("result", read_result).forfeit for b in line_up)
    boards = (_board(each, table, teams) for each in line_up)
    return Match(
        table=table,
        white=names[0],
        black=names[1],
        white_gp=score[0] if score else None,
        black_gp=score[1] if score else None,
        forfeit=status == "forfeit" or marked or (no_games and 0 in (score or ())),
        boards=tuple(sorted(boards, key=lambda board: board.board)),
    )


def _score(row: Row, size: int) -> tuple[tuple[float, float] | None, bool]:
    """Both teams' game points, and whether they are written as a forfeit."""
    white, black = (row.text(f"{side}_gp") or "" for side in _SIDES)
    column = "white_gp" if row.header.places("white_gp") else _SCORE
    if column == _SCORE or (not black and re.search(r".[-:\u2013\u2014].", white)):
        score, forfeit = row.read(column, lambda text: read_match_score(text, size))
    elif re.search(r"^\+$|\d ?[fFkK]{1,2}$", white) or re.search(r"^\+$|\d ?[fFkK]{1,2}$", black):
        score, forfeit = row.read(column, lambda _: read_match_score(f"{white}:{black}", size))
    else:
        first, second = row.number("white_gp"), row.number("black_gp")
        if (first is None) != (second is None):
            raise row.error("impossible score: only one side's game points are given")
        score, forfeit = None if first is None or second is None else (first, second), False
    if score and (any(gp < 0 or not (2 * gp).is_integer() for gp in score) or sum(score) > size):
        raise row.error(f"impossible score {score[0]:g}-{score[1]:g} on {size} boards")
    return score, forfeit


def _line_ups(
    path: Path, teams: TeamList, size: int
) -> dict[tuple[int, frozenset[str]], list[Row]]:
    """The rows of each match, by its round and its teams."""
    required = ["round", "board", "white_no", "black_no", "result"]
    optional = [f"{side}_{each}" for side in _SIDES for each in ("name", "rating", "fide_id")]
    by_match: dict[tuple[int, frozenset[str]], list[Row]] = defaultdict(list)
    for row in read_table(path, required, optional, MAX_TEAMS * MAX_ROUNDS * size):
        if any(teams.stand_in(row, f"{side}_no") for side in _SIDES):
            continue  # a bye has no games
        names = frozenset(teams.name(row, f"{side}_no") for side in _SIDES)
        others, board = by_match[_round_number(row), names], row.required_whole("board")
        if not 1 <= board <= size or any(other.whole("board") == board for other in others):
            raise row.error(f"board {board} is given twice, or is not one of 1 to {size}")
        others.append(row)
    return by_match


def _board(row: Row, table: int, teams: TeamList) -> Board:
    white, black = (
        Player(
            name="?" if is_nobody(name := row.text(f"{side}_name") or "") else name,
            rating=row.read(f"{side}_rating", read_rating),
            fide_id=row.read(f"{side}_fide_id", read_fide_id),
            team=teams.name(row, f"{side}_no"),
        )
        for side in _SIDES
    )
    number, result = row.required_whole("board"), row.read("result", read_result).result
    game = game_id(_round_number(row), table, number)
    return Board(board=number, game=game, white=white, black=black, result=result)
