"""A tournament from a folder of tables: teams, matches, and optionally players and boards."""

from collections import defaultdict
from pathlib import Path
from typing import cast

from plyodds_common.errors import InputError
from plyodds_common.tournament.model import (
    MAX_ROUNDS,
    POINTS,
    Board,
    Match,
    Player,
    Result,
    RoundSheet,
    Rules,
    Team,
    Tournament,
    game_id,
)
from plyodds_ingest.tables.reader import Row, read_table

_STATUSES = ("played", "forfeit", "bye", "unpaired")
_Names = dict[int, str]


def read_tables(folder: Path, rules: Rules) -> Tournament:
    for name in ("teams.csv", "matches.csv"):
        if not (folder / name).exists():
            raise InputError(f"{folder} has no {name}")
    team_rows = read_table(folder / "teams.csv", ["team_no", "team"])
    names: _Names = {}
    for row in team_rows:
        number, name = row.required_whole("team_no"), row.required_text("team")
        if number in names or name in names.values():
            raise row.error(f"team {number}, {name}, is listed twice")
        names[number] = name
    squads = _squads(folder / "players.csv", names)
    teams = [
        Team(name=name, number=number, federation=row.text("fed"), squad=tuple(squads[name]))
        for row, (number, name) in zip(team_rows, names.items(), strict=True)
    ]
    rounds = _rounds(folder, names, rules)
    return Tournament(rules, tuple(sorted(teams, key=lambda team: team.number)), rounds)


def read_player(row: Row, team: str | None, unnamed: str) -> Player:
    return Player(
        name=row.text("name") or unnamed,
        rating=_rating(row, "rating"),
        rapid_rating=_rating(row, "rapid_rating"),
        blitz_rating=_rating(row, "blitz_rating"),
        title=row.text("title"),
        fide_id=row.whole("fide_id") or None,
        birth_year=row.whole("birth_year") or None,
        team=team,
    )


def _rating(row: Row, column: str) -> int | None:
    rating = row.whole(column)
    if rating and not 100 <= rating <= 4000:
        raise row.error(f"{column} is {rating}, which is not a rating")
    return rating or None


def _team(row: Row, column: str, names: _Names) -> str:
    number = row.required_whole(column)
    if number not in names:
        raise row.error(f"{column} is {number}, which is not in teams.csv")
    return names[number]


def _squads(path: Path, names: _Names) -> dict[str, list[Player]]:
    squads: dict[str, list[Player]] = defaultdict(list)
    rows = read_table(path, ["team_no", "rating"]) if path.exists() else []
    for row in sorted(rows, key=lambda row: row.whole("board_order") or 0):
        team = _team(row, "team_no", names)
        squads[team].append(read_player(row, team, f"{team} {len(squads[team]) + 1}"))
    return squads


def _boards(path: Path, names: _Names, boards: int) -> dict[tuple[int, frozenset[str]], list[Row]]:
    columns = ["round", "board", "white_no", "black_no", "result"]
    by_match: dict[tuple[int, frozenset[str]], list[Row]] = defaultdict(list)
    for row in read_table(path, columns) if path.exists() else []:
        teams = frozenset(_team(row, column, names) for column in ("white_no", "black_no"))
        others, board = by_match[row.required_whole("round"), teams], row.required_whole("board")
        if not 1 <= board <= boards or any(other.whole("board") == board for other in others):
            raise row.error(f"board {board} is given twice, or is not one of 1 to {boards}")
        others.append(row)
    return by_match


def _board(row: Row, table: int, names: _Names) -> Board:
    white, black = (
        Player(
            name=row.text(f"{side}_name") or "?",
            rating=_rating(row, f"{side}_rating"),
            fide_id=row.whole(f"{side}_fide_id") or None,
            team=_team(row, f"{side}_no", names),
        )
        for side in ("white", "black")
    )
    result = (row.text("result") or "*").replace("½", "1/2").replace(" ", "")
    if result != "*" and result not in POINTS:
        raise row.error(f"result is {row.text('result')!r}; write 1-0, 1/2-1/2, 0-1 or 0-0")
    number = row.required_whole("board")
    game = game_id(row.required_whole("round"), table, number)
    return Board(board=number, game=game, white=white, black=black, result=cast(Result, result))


def _rounds(folder: Path, names: _Names, rules: Rules) -> tuple[RoundSheet, ...]:
    columns = ["round", "white_no", "black_no", "white_gp", "black_gp"]
    boards = _boards(folder / "boards.csv", names, rules.boards)
    matches: dict[int, list[Match]] = defaultdict(list)
    idle: dict[tuple[int, str], list[str]] = defaultdict(list)
    seen: dict[tuple[int, str], int] = {}
    for row in read_table(folder / "matches.csv", columns):
        number, status = row.required_whole("round"), _status(row)
        if not 1 <= number <= MAX_ROUNDS:
            raise row.error(f"round is {number}; rounds run from 1 to {MAX_ROUNDS} at most")
        sides = ["white_no", "black_no"] if status in ("played", "forfeit") else ["white_no"]
        teams = [_team(row, side, names) for side in sides]
        for team in teams:
            if (number, team) in seen:
                first = seen[number, team]
                raise row.error(f"{team} is in round {number} twice; see also line {first}")
            seen[number, team] = row.line
        if status in ("bye", "unpaired"):
            idle[number, status].append(teams[0])
        else:
            table = row.whole("table") or len(matches[number]) + 1
            if any(other.table == table for other in matches[number]):
                raise row.error(f"round {number} has two matches on table {table}")
            white_gp, black_gp = _score(row, rules.boards)
            line_up = [
                _board(each, table, names) for each in boards.get((number, frozenset(teams)), [])
            ]
            match = Match(
                table=table,
                white=teams[0],
                black=teams[1],
                white_gp=white_gp,
                black_gp=black_gp,
                forfeit=status == "forfeit",
                boards=tuple(sorted(line_up, key=lambda board: board.board)),
            )
            matches[number].append(match)
    last = max((number for number, _ in seen), default=0)
    return tuple(
        RoundSheet(
            matches=tuple(matches.get(number, ())),
            byes=tuple(idle[number, "bye"]),
            unpaired=tuple(idle[number, "unpaired"]),
            ranks=_ranks(folder, number, names, final=number == last),
        )
        for number in range(1, last + 1)
    )


def _ranks(folder: Path, number: int, names: _Names, final: bool) -> dict[str, int]:
    """Published ranks. They are only ever compared with ours, so they cannot leak a result."""
    files = [folder / f"rank_after_round{number}.csv", *[folder / "final.csv"] * final]
    path = next(filter(Path.exists, files), None)
    ranks, rank = {}, 1
    for row in read_table(path, ["rank", "team_no"]) if path else []:
        rank = row.whole("rank") or rank  # a blank repeats the rank above
        if row.whole("team_no") in names:
            ranks[_team(row, "team_no", names)] = rank
    return ranks


def _status(row: Row) -> str:
    status = (row.text("status") or "played").lower()
    if status not in _STATUSES:
        raise row.error(f"status is {status!r}; write one of {', '.join(_STATUSES)}")
    return status


def _score(row: Row, boards: int) -> tuple[float | None, float | None]:
    white, black = row.number("white_gp"), row.number("black_gp")
    if white is None and black is None:
        return None, None
    if white is None or black is None:
        raise row.error("impossible score: only one side's game points are given")
    halves = (2 * white).is_integer() and (2 * black).is_integer()
    if not halves or min(white, black) < 0 or white + black > boards:
        raise row.error(f"impossible score {white:g}-{black:g} on {boards} boards")
    return white, black
