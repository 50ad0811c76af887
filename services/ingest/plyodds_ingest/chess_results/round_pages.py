"""The two pages of a round: its team pairings, and its boards."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from plyodds_common.tournament.model import OLYMPIAD_BOARDS, Result
from plyodds_common.tournament.notation import is_unknown, read_match_score, read_result
from plyodds_ingest.chess_results.cells import (
    RATING_LABELS,
    Row,
    by_round,
    check_once,
    check_width,
    labels_of,
    player,
    team_name,
    whole,
)
from plyodds_ingest.chess_results.grid import PageError
from plyodds_ingest.chess_results.model import (
    BoardRow,
    Entrant,
    Kind,
    Page,
    PairedTeam,
    Pairing,
    Score,
)
from plyodds_ingest.tables.teams import idle_status

_BOARD = re.compile(r"(\d{1,4})[.,/](\d\d?)", re.A)


def read_round_pages(heading: Page, rows: Sequence[Row]) -> list[Page]:
    """A page for each round that has matches, with the kind and title of `heading`."""
    pages = []
    for number, year, own in by_round(rows):
        page = Page(heading.kind, number, heading.title, heading.updated, year)
        (_read_pairings if page.kind == Kind.PAIRINGS else _read_boards)(page, own)
        check_once(page.sides)
        if len({pairing.table for pairing in page.pairings}) < len(page.pairings):
            raise PageError(f"round {page.round} has two matches with one number")
        pages.append(page)
    return [page for page in pages if page.pairings]


def heads_a_match(row: Row) -> bool:
    labels = labels_of(row)
    unlabelled = not labels[0] and any(":" in cell.text for cell in row)
    return (labels[0] == "bo" or unlabelled) and "-" in labels and "result" not in labels


def _read_pairings(page: Page, rows: Sequence[Row]) -> None:
    labels = labels_of(rows[0])
    colon = labels.index(":") if ":" in labels else 0
    if labels[colon - 1 : colon + 2] != ["res", ":", "res"] or "no" not in labels:
        raise PageError("it has no columns No., Res., : and Res.")
    names, numbers = ([at for at, each in enumerate(labels) if each == n] for n in ("team", "sno"))
    if len(names) != 2:
        raise PageError(f"it has {len(names)} columns named Team, and not 2")
    for row in (row for row in rows[1:] if labels_of(row) != labels):
        idle = next(filter(None, (idle_status(cell.text) for cell in row)), None)
        check_width(row, labels, least=names[0] + 1 if idle else None)
        left, right = (
            PairedTeam(team_name(_at(row, name)), whole(_at(row, number)))
            for name, number in zip(
                names, numbers if len(numbers) == 2 else (None, None), strict=True
            )
        )
        if idle:
            side = right if idle_status(left.name) else left
            (page.byes if idle == "bye" else page.unpaired).append(side)
        else:
            score, forfeit = _score(row[colon - 1].text, row[colon + 1].text)
            table = whole(row[labels.index("no")].text) or len(page.pairings) + 1
            page.pairings.append(Pairing(table, left, right, score, forfeit=forfeit))


def _read_boards(page: Page, rows: Sequence[Row]) -> None:
    header: _MatchHeader | None = None
    idle = None
    for row in rows:
        if labels_of(row[:1]) == ["bo"] or heads_a_match(row):
            idle = next(filter(None, (idle_status(cell.text) for cell in row)), None)
            header = None if idle else _MatchHeader(row)
            if header:
                page.pairings.append(header.pairing(len(page.pairings) + 1))
            elif side := _idle_team(row):
                (page.byes if idle == "bye" else page.unpaired).append(side)
        elif (found := _BOARD.fullmatch(row[0].text)) and not idle:
            last = page.pairings[-1] if header else None
            if not (header and last) or (
                last.boards
                and (last.table != int(found[1]) or int(found[2]) <= last.boards[-1].board)
            ):
                raise PageError(f"board {row[0].text} is not under the heading of its match")
            board = header.board(page, int(found[2]), row)
            page.pairings[-1] = replace(last, table=int(found[1]), boards=(*last.boards, board))
        elif header and header.fits_a_game(row):
            raise PageError(f"{row[0].text!r} stands where a board's number, such as 3.1, should")


def _idle_team(row: Row) -> PairedTeam | None:
    """The one team in the heading of a bye: a name after a number."""
    texts = [cell.text for cell in row if cell.text]
    for number, name in pairwise(texts):
        if number.isdecimal() and int(number) and name != "-" and not idle_status(name):
            return PairedTeam(team_name(name), whole(number))
    return None


class _MatchHeader:
    """A match's first row: `Bo. | number | team | Rtg | - | number | team | Rtg | score`.

    There may be other columns between these. Its boards' cells stand in the same places.
    """

    def __init__(self, row: Row) -> None:
        self._row, self._labels = row, labels_of(row)
        self._dash = self._labels.index("-") if "-" in self._labels else 0
        self._halves = (self._half(1, self._dash), self._half(self._dash + 1, len(row)))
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
        ratings = [at for at in range(name + 1, end) if labels[at] in RATING_LABELS]
        unlabelled = name + 1 < end and not labels[name + 1]
        if not (ratings or unlabelled):
            raise PageError("a match's heading lacks a team's number, its name or Rtg")
        return number, name, ratings[0] if ratings else name + 1

    def pairing(self, table: int) -> Pairing:
        row = self._row
        left, right = (
            PairedTeam(team_name(row[name].text), whole(row[number].text))
            for number, name, _ in self._halves
        )
        own, _, other = row[self._result].text.partition(":")
        score, forfeit = _score(own, other)
        return Pairing(table, left, right, score, forfeit=forfeit)

    def fits_a_game(self, row: Row) -> bool:
        """Unlike a row of captains, it has the dash, and a rating or a result."""
        numbers = (self._halves[0][2], self._halves[1][2], self._result)
        return _at(row, self._dash) == "-" and any(_at(row, at) for at in numbers)

    def board(self, page: Page, number: int, row: Row) -> BoardRow:
        check_width(row, self._labels)
        left, right = (
            Entrant(player(page, row[name].text, row[elo].text, row[title].text), row[name].player)
            for title, name, elo in self._halves
        )
        own, other = (row[name].white for _, name, _ in self._halves)
        white = own if other is None or own is not None else not other
        result, forfeit = _board_result(row[self._result].text, row[0].text)
        return BoardRow(number, left, right, white, result, forfeit)


def _board_result(text: str, board: str) -> tuple[Result, bool]:
    try:
        return read_result(text)
    except ValueError as error:
        raise PageError(f"board {board} has the result {text!r}, which {error}") from None


def _score(left: str, right: str) -> tuple[Score | None, bool]:
    if is_unknown(left) and is_unknown(right):
        return None, False
    try:
        return read_match_score(f"{left}:{right}", OLYMPIAD_BOARDS)
    except ValueError:
        raise PageError(f"{left.strip()!r} : {right.strip()!r} is not a match's score") from None


def _at(row: Row, column: int | None) -> str:
    return row[column].text if column is not None and column < len(row) else ""
