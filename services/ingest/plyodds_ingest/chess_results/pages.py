"""The five pages of a team event. Columns differ between events, so they are found by label."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import IntEnum

from plyodds_common.chess.names import fold
from plyodds_common.tournament.model import MAX_ROUNDS, POINTS, Player, Result, shared
from plyodds_ingest.chess_results.grid import Cell, Grid, PageError

Row = Sequence[Cell]
Score = tuple[float, float]

_ROUND = re.compile(r"Round (\d{1,3})\b(?: on (\d{4}))?")
_RANKED_AFTER = re.compile(r"after Round (\d{1,3})|after (\d{1,3}) Rounds", re.I)
_BOARD = re.compile(r"(\d{1,4})\.(\d\d?)")
_IDLE = ("bye", "not paired")
_BOARD_POINTS = {"1": "1", "+": "1", "0": "0", "-": "0", "½": "1/2"}
_RATINGS = ("rtg", "rtgi", "rtgn")


class Kind(IntEnum):
    """By their `art` in the address."""

    RANKS = 0
    PAIRINGS = 2
    BOARDS = 3
    PLAYERS = 16
    TEAMS = 32


@dataclass(frozen=True)
class PairedTeam:
    name: str
    number: int | None = None
    federation: str | None = None


@dataclass(frozen=True)
class Entrant:
    player: Player
    number: int | None
    board: int | None = None


@dataclass(frozen=True)
class BoardRow:
    board: int
    left: Entrant
    right: Entrant
    left_has_white: bool | None
    result: Result  # the left player's points first
    forfeit: bool


@dataclass(frozen=True)
class Pairing:
    table: int
    left: PairedTeam
    right: PairedTeam
    score: Score | None  # it may be of a match under way
    boards: tuple[BoardRow, ...] = ()


@dataclass
class Page:
    kind: Kind
    round: int = 0
    title: str | None = None
    updated: datetime | None = None
    year: int | None = None
    teams: list[PairedTeam] = field(default_factory=list)
    entrants: list[Entrant] = field(default_factory=list)
    pairings: list[Pairing] = field(default_factory=list)
    byes: list[PairedTeam] = field(default_factory=list)
    unpaired: list[PairedTeam] = field(default_factory=list)
    ranks: list[tuple[PairedTeam, int]] = field(default_factory=list)


def read_pages(grid: Grid) -> list[Page]:
    """Usually one; a page of pairings can hold several rounds, or none."""
    kind = _kind(grid)
    if kind is None:
        return []
    blank = Page(kind, title=grid.headings[0] if grid.headings[1:] else None, updated=grid.updated)
    if kind in (Kind.PAIRINGS, Kind.BOARDS):
        pages = []
        for number, year, rows in _by_round(grid.rows):
            page = replace(blank, round=number, year=year, pairings=[], byes=[], unpaired=[])
            (_read_pairings if kind == Kind.PAIRINGS else _read_boards)(page, rows)
            _check_round(page)
            pages.append(page)
        return [page for page in pages if page.pairings]
    {Kind.TEAMS: _read_teams, Kind.PLAYERS: _read_players, Kind.RANKS: _read_ranks}[kind](
        blank, grid
    )
    return [blank]


def _labels(row: Row) -> list[str]:
    return [fold(cell.text) or cell.text for cell in row]


def _filled(row: Row) -> int:
    return sum(bool(cell.text) for cell in row)


def _kind(grid: Grid) -> Kind | None:
    rows = [_labels(row) for row in grid.rows if _filled(row) > 1][:10]
    for labels in rows:
        if labels[0] == "bo" and "-" in labels and "result" not in labels:
            return Kind.BOARDS
        if labels.count("team") == 2 and ":" in labels:
            return Kind.PAIRINGS
        if "team" in labels and "name" in labels:
            return Kind.PLAYERS
        if "team" in labels and _RANKED_AFTER.search(" ".join(grid.headings)):
            return Kind.RANKS
        if labels.count("team") == 1 and ("no" in labels or "sno" in labels):
            return Kind.TEAMS
    if rows:
        raise PageError(
            f"its columns ({', '.join(label or 'blank' for label in rows[0])}) are not "
            "those of a team event's page in English"
        )
    return None


def _by_round(rows: Sequence[Row]) -> Iterator[tuple[int, int | None, list[Row]]]:
    found, own = None, list[Row]()
    for row in [*rows, None]:
        title = _ROUND.match("".join(c.text for c in row)) if row and _filled(row) == 1 else None
        if (title or row is None) and own:
            if not found or not 1 <= int(found[1]) <= MAX_ROUNDS:
                raise PageError(f"it names no round from 1 to {MAX_ROUNDS}")
            yield int(found[1]), int(found[2]) if found[2] else None, own
            own = []
        found = title or found
        if row and _filled(row) > 1:
            own.append(row)


def _read_pairings(page: Page, rows: Sequence[Row]) -> None:
    labels = _labels(rows[0])
    colon = labels.index(":") if ":" in labels else 0
    if labels[colon - 1 : colon + 2] != ["res", ":", "res"] or "no" not in labels:
        raise PageError("it has no columns No., Res., : and Res.")
    halves = [
        {name: at for name in ("team", "sno") for at, label in half if label == name}
        for half in _halves(labels)
    ]
    for row in (row for row in rows[1:] if _labels(row) != labels):
        idle = next((label for label in _labels(row) if label in _IDLE), None)
        _check_width(row, labels, least=halves[0]["team"] + 1 if idle else None)
        left, right = (
            PairedTeam(_team_name(_at(row, half["team"])), _whole(_at(row, half.get("sno"))))
            for half in halves
        )
        if idle:
            side = right if fold(left.name) == idle else left
            (page.byes if idle == "bye" else page.unpaired).append(side)
        else:
            score = _score(row[colon - 1].text, row[colon + 1].text)
            table = _whole(row[labels.index("no")].text) or len(page.pairings) + 1
            page.pairings.append(Pairing(table, left, right, score))


def _halves(labels: list[str]) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
    """The columns of the left team, and of the right. The score may come after both."""
    first, second = (at for at, label in enumerate(labels) if label == "team")
    split = labels.index(":") if labels.index(":") < second else first + 1
    columns = list(enumerate(labels))
    return columns[:split], columns[split:]


def _read_boards(page: Page, rows: Sequence[Row]) -> None:
    header: _MatchHeader | None = None
    for row in rows:
        if fold(row[0].text) == "bo":
            idle = any(label in _IDLE for label in _labels(row))
            header = None if idle else _MatchHeader(row)
            if header:
                page.pairings.append(header.pairing(len(page.pairings) + 1))
        elif (found := _BOARD.fullmatch(row[0].text)) and header:
            last, board = page.pairings[-1], header.board(int(found[2]), row)
            if last.boards and (
                last.table != int(found[1]) or board.board <= last.boards[-1].board
            ):
                raise PageError(f"board {row[0].text} is not under the heading of its match")
            page.pairings[-1] = replace(last, table=int(found[1]), boards=(*last.boards, board))


class _MatchHeader:
    """`Bo. | number | team | Rtg | - | number | team | Rtg | score`, with any other columns."""

    def __init__(self, row: Row) -> None:
        self._row, self._labels = row, _labels(row)
        dash = self._labels.index("-") if "-" in self._labels else 0
        self._halves = (self._half(1, dash), self._half(dash + 1, len(row)))
        after = range(self._halves[1][2] + 1, len(row))
        scores = [at for at in after if ":" in row[at].text] or [
            at for at in after if not row[at].text
        ]
        if not scores:
            raise PageError("a match's heading has no score")
        self._result = scores[-1]

    def _half(self, start: int, end: int) -> tuple[int, int, int]:
        """The columns of the team's number (and titles), its name (and players), and ratings."""
        labels = self._labels
        number = next((at for at in range(start, end) if labels[at].isdecimal()), end)
        name = next((at for at in range(number + 1, end) if labels[at]), end)
        rating = next((at for at in range(name + 1, end) if labels[at] in _RATINGS), None)
        if rating is None:
            raise PageError("a match's heading lacks a team's number, its name or Rtg")
        return number, name, rating

    def pairing(self, table: int) -> Pairing:
        row = self._row
        left, right = (
            PairedTeam(_team_name(row[name].text), _whole(row[number].text))
            for number, name, _ in self._halves
        )
        own, _, other = row[self._result].text.partition(":")
        return Pairing(table, left, right, _score(own, other))

    def board(self, number: int, row: Row) -> BoardRow:
        _check_width(row, self._labels)
        left, right = (
            Entrant(_player(row[name].text, row[rating].text, row[title].text), row[name].player)
            for title, name, rating in self._halves
        )
        text = row[self._result].text
        own, other = (row[name].white for _, name, _ in self._halves)
        white = own if other is None or own is not None else not other
        result, forfeit = _board_result(text, row[0].text)
        return BoardRow(number, left, right, white, result, forfeit)


def _board_result(text: str, board: str) -> tuple[Result, bool]:
    if text in ("", "-"):
        return "*", False
    plain = re.sub(r"1/2|0[.,]5", "½", text).replace(" ", "").replace("\u2013", "-")
    found = re.fullmatch(r"([-+10½])([FK]?)[-:]([-+10½])[FK]?", plain)
    result = f"{_BOARD_POINTS[found[1]]}-{_BOARD_POINTS[found[3]]}" if found else None
    if not found or result not in POINTS:
        raise PageError(f"board {board} has the result {text!r}")
    return result, found[1] in "+-" or bool(found[2])


def _records(grid: Grid, *needed: str) -> Iterator[dict[str, Cell]]:
    """Each row by its labels. The unlabelled column before a name holds the title."""
    rows = [row for row in grid.rows if _filled(row) > 1]
    start = next(at for at, row in enumerate(rows) if "team" in _labels(row))
    labels = _labels(rows[start])
    named = ["title" if pair == ("", "name") else pair[0] for pair in _with_next(labels)]
    if missing := [name for name in needed if not set(name.split("|")) & set(labels)]:
        raise PageError(f"it has no column {missing[0].split('|')[0]}")
    for row in (row for row in rows[start + 1 :] if _labels(row) != labels):
        _check_width(row, labels)
        yield dict(reversed(list(zip(named, row, strict=True))))


def _with_next(labels: list[str]) -> Iterator[tuple[str, str]]:
    return zip(labels, [*labels[1:], ""], strict=True)


def _text(record: dict[str, Cell], *labels: str) -> str:
    return next((record[label].text for label in labels if label in record), "")


def _read_teams(page: Page, grid: Grid) -> None:
    for record in _records(grid):
        number = _whole(_text(record, "sno", "no"))
        page.teams.append(
            PairedTeam(_team_name(_text(record, "team")), number, _text(record, "fed"))
        )
    _check_once(page.teams)


def _read_players(page: Page, grid: Grid) -> None:
    for record in _records(grid, "|".join(_RATINGS)):
        player = _player(_text(record, "name"), _text(record, *_RATINGS), _text(record, "title"))
        more = {"fide_id": _whole(_text(record, "fideid")), "team": _text(record, "team")}
        board = _whole(_text(record, "bo"))
        page.entrants.append(Entrant(player.model_copy(update=more), record["name"].player, board))


def _read_ranks(page: Page, grid: Grid) -> None:
    found = _RANKED_AFTER.search(" ".join(grid.headings))
    page.round, rank = int(found[1] or found[2]) if found else 0, 1
    for record in _records(grid, "rk"):
        rank = _whole(_text(record, "rk")) or rank  # a blank repeats the rank above
        side = PairedTeam(_team_name(_text(record, "team")), _whole(_text(record, "sno")))
        page.ranks.append((side, rank))


def _player(name: str, rating: str, title: str) -> Player:
    name = name if fold(name) else "?"
    return shared(Player(name=name, rating=_whole(rating), title=title or None))


def _team_name(text: str) -> str:
    return re.sub(r"\s*\([A-Z]{3}\)$", "", text)


def _at(row: Row, column: int | None) -> str:
    return row[column].text if column is not None and column < len(row) else ""


def _whole(text: str) -> int | None:
    """A positive number; a bye's number is negative, and an unrated player's is 0."""
    if text and not re.fullmatch(r"-?\d{0,10}", text):
        raise PageError(f"{text!r} stands where a whole number should")
    return int(text) or None if text.isdecimal() else None


def _score(left: str, right: str) -> Score | None:
    texts = [text.strip().replace("½", ".5").replace(",", ".") for text in (left, right)]
    if not any(texts):
        return None
    if not all(re.fullmatch(r"\d\d?(\.[05])?|\.5", text) for text in texts):
        raise PageError(f"{left.strip()!r} : {right.strip()!r} is not a match's score")
    return float(texts[0]), float(texts[1])


def _check_width(row: Row, labels: Sequence[str], least: int | None = None) -> None:
    if not (least or len(labels)) <= len(row) <= len(labels):
        raise PageError(f"row {row[0].text!r} has {len(row)} cells under {len(labels)} labels")


def _check_round(page: Page) -> None:
    playing = [side for pairing in page.pairings for side in (pairing.left, pairing.right)]
    _check_once([*playing, *page.byes, *page.unpaired])
    if len({pairing.table for pairing in page.pairings}) < len(page.pairings):
        raise PageError(f"round {page.round} has two matches with one number")


def _check_once(sides: Sequence[PairedTeam]) -> None:
    for name, times in Counter(side.name for side in sides).items():
        if times > 1 or not name:
            raise PageError(f"it lists {name} twice" if name else "a team's name is blank")
