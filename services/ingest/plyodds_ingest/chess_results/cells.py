"""Reading the cells and labels that all pages have in common."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from plyodds_common.chess.names import fold
from plyodds_common.chess.person_names import is_nobody
from plyodds_common.tournament.model import Player, shared
from plyodds_common.tournament.notation import read_rating, read_whole
from plyodds_ingest.chess_results.grid import Cell, PageError
from plyodds_ingest.chess_results.model import Page, PairedTeam
from plyodds_ingest.tables.row import SPREADSHEET_ERROR

Row = Sequence[Cell]

RATING_LABELS = ("rtg", "rtgi", "rtgn")


def labels_of(row: Row) -> list[str]:
    return [fold(cell.text) or cell.text for cell in row]


def filled(row: Row) -> int:
    return sum(bool(cell.text) for cell in row)


def team_name(text: str) -> str:
    if SPREADSHEET_ERROR.fullmatch(text):
        raise PageError(f"{text!r} stands where a team's name should")
    return re.sub(r"\s*\([A-Z]{3}\)$", "", text)


def whole(text: str) -> int | None:
    """A positive number; a bye's number is negative."""
    try:
        return None if re.fullmatch(r"-\d+", text) else read_whole(text) or None
    except ValueError:
        raise PageError(f"{text!r} stands where a whole number should") from None


def player(page: Page, name: str, rating: str, title: str) -> Player:
    name = "?" if is_nobody(name) else name
    elo = unknown_if_wrong(page, f"{name}'s rating", rating, read_rating)
    return shared(Player(name=name, rating=elo, title=title or None))


def unknown_if_wrong(
    page: Page, what: str, text: str, reader: Callable[[str], int | None]
) -> int | None:
    """A slip in one player's number must not hold up a round's results. Words mean a shift."""
    try:
        return reader(text)
    except ValueError as error:
        if not re.search(r"\d", text):
            raise PageError(f"{text!r} stands where {what} should") from None
        page.warnings.append(f"{what} is {text!r}, which {error}, so it is taken as unknown")
        return None


def check_width(row: Row, labels: Sequence[str], least: int | None = None) -> None:
    if not (least or len(labels)) <= len(row) <= len(labels):
        raise PageError(f"row {row[0].text!r} has {len(row)} cells under {len(labels)} labels")


def check_once(sides: Sequence[PairedTeam]) -> None:
    for name, times in Counter(side.name for side in sides).items():
        if times > 1 or not name:
            raise PageError(f"it lists {name} twice" if name else "a team's name is blank")
