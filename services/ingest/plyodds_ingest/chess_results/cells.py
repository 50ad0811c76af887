"""Reading the cells and labels that all pages have in common."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from plyodds_common.chess.names import fold
from plyodds_common.chess.person_names import is_nobody
from plyodds_common.tournament.model import MAX_ROUNDS, Player, shared
from plyodds_common.tournament.notation import read_rating, read_whole
from plyodds_ingest.chess_results.grid import Cell, PageError
from plyodds_ingest.chess_results.model import Page, PairedTeam
from plyodds_ingest.tables.row import SPREADSHEET_ERROR

Row = Sequence[Cell]

RATING_LABELS = ("rtg", "rtgi", "rtgn")

_ROUND = re.compile(r"Round (\d{1,3})\b(?: on (\d{4}))?", re.I)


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


def records(rows: Sequence[Row], *needed: str) -> Iterator[dict[str, Cell]]:
    """Each row by the labels in the first. The unlabelled column before a name holds the title."""
    labels = labels_of(rows[0])
    if missing := [name for name in needed if not set(name.split("|")) & set(labels)]:
        raise PageError(f"it has no column {missing[0].split('|')[0]}")
    own = [row for row in rows[1:] if labels_of(row) != labels]
    for row in own:
        check_width(row, labels)
    places = {label: labels.index(label) for label in labels}
    if "name" in places and not labels[places["name"] - 1]:
        places["title"] = places["name"] - 1
    # Where a federation has several teams, a second column Team holds a short code.
    teams = [at for at, label in enumerate(labels) if label == "team"]
    if teams:
        places["team"] = max(teams, key=lambda at: sum(_name_length(row[at].text) for row in own))
    return ({label: row[at] for label, at in places.items()} for row in own)


def _name_length(text: str) -> int:
    return 0 if re.fullmatch(r"[A-Z]{2,5} ?\d?", text) else len(text)


def text_under(record: dict[str, Cell], *labels: str) -> str:
    return next((record[label].text for label in labels if label in record), "")


def by_round(rows: Sequence[Row]) -> Iterator[tuple[int, int | None, list[Row]]]:
    found, own = None, list[Row]()
    for row in [*rows, None]:
        title = _ROUND.match("".join(c.text for c in row)) if row and filled(row) == 1 else None
        if (title or row is None) and own:
            if not found or not 1 <= int(found[1]) <= MAX_ROUNDS:
                raise PageError(f"it names no round from 1 to {MAX_ROUNDS}")
            yield int(found[1]), int(found[2]) if found[2] else None, own
            own = []
        found = title or found
        if row and filled(row) > 1:
            own.append(row)
