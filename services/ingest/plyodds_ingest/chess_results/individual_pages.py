"""The pages of an individual event: its starting list, its crosstable and its games."""

import re
from collections.abc import Sequence

from plyodds_common.tournament.model import MAX_ROUNDS, POINTS, Player
from plyodds_common.tournament.notation import read_fide_id, read_number, read_result
from plyodds_ingest.chess_results.cells import (
    RATING_LABELS,
    Row,
    by_round,
    check_width,
    filled,
    labels_of,
    player,
    records,
    text_under,
    unknown_if_wrong,
    whole,
)
from plyodds_ingest.chess_results.grid import Cell, PageError
from plyodds_ingest.chess_results.model import Entrant, GameRow, Kind, Page
from plyodds_ingest.tables.teams import idle_status
from plyodds_ingest.trf.crosstable import Entry, PlayerRow

_ROUND_LABEL = re.compile(r"(\d{1,3}) ?rd")
_GAME = re.compile(r"(\d{1,4}) ?([wb]) ?([10½+-]?)")
_NO_GAME = re.compile(r"- ?([10½])|")
_POINTS = {"1": 1, "½": 0.5, "0": 0, "+": 1, "-": 0, "": None}
_FOOTNOTE = re.compile(r"[\s,]*(\*+\)?)?$")  # such as for a fixed board


def individual_kind(labels: Sequence[str]) -> Kind | None:
    if {"white", "result", "black"} <= set(labels):
        return Kind.GAMES
    if "name" not in labels:
        return None
    if "1" in labels or any(map(_ROUND_LABEL.fullmatch, labels)):
        return Kind.CROSSTABLE
    return Kind.STARTING_LIST if labels[0] == "no" and "team" not in labels else None


def read_individual_page(page: Page, rows: Sequence[Row], labels_at: int) -> None:
    if page.kind == Kind.GAMES:
        _read_games(page, rows)
        return
    rows = [row for row in rows[labels_at:] if filled(row) > 1]
    if labels_of(rows[0])[0] == "rk":
        raise PageError("it is the crosstable by rank; save the starting rank crosstable, art=5")
    page.players += (_player_row(page, record) for record in records(rows, "no"))
    if len({row.number for row in page.players}) < len(page.players):
        raise PageError("it gives two players one number")


def _player_row(page: Page, record: dict[str, Cell]) -> PlayerRow:
    name, number = record["name"].text, whole(record["no"].text)
    if not number:
        raise PageError(f"{name} has no starting number")
    fide_id = unknown_if_wrong(
        page, f"{name}'s FIDE id", text_under(record, "fideid"), read_fide_id
    )
    listed = _player(page, name, text_under(record, *RATING_LABELS), text_under(record, "title"))
    rounds = {
        int(found[1]): cell
        for label, cell in record.items()
        if (found := _ROUND_LABEL.fullmatch(label))
    }
    if list(rounds) != list(range(1, len(rounds) + 1)) or len(rounds) > MAX_ROUNDS:
        raise PageError(f"its rounds do not run from 1, to {MAX_ROUNDS} at most")
    return PlayerRow(
        number,
        listed.model_copy(update={"fide_id": fide_id}),
        [_entry(name, cell.text) for cell in rounds.values()],
        text_under(record, "fed") or None,
        whole(text_under(record, "rk")),
    )


def _player(page: Page, name: str, rating: str, title: str) -> Player:
    return player(page, _FOOTNOTE.sub("", name), rating, title)


def _entry(name: str, text: str) -> Entry:
    """`12w1`, `12b+` by forfeit, `12b` with no result yet, or `-½` with no game."""
    if game := _GAME.fullmatch(text):
        return Entry(int(game[1]), game[2] == "w", _POINTS[game[3]], game[3] in ("+", "-"))
    if idle := _NO_GAME.fullmatch(text):
        return Entry(points=_POINTS[idle[1] or "0"])
    raise PageError(f"{text!r} stands where a round of {name}'s, such as 12w1, should")


def _read_games(page: Page, rows: Sequence[Row]) -> None:
    """A Swiss shows one round on a page, and a round robin all of them."""
    for number, year, own in by_round(rows):
        labels, page.year = labels_of(own[0]), page.year or year
        if individual_kind(labels) != Kind.GAMES:
            raise PageError(f"round {number} has no columns White, Result and Black")
        for row in (row for row in own[1:] if labels_of(row) != labels):
            # The site ends some rows with an empty cell that has no label.
            cells = row[:-1] if len(row) == len(labels) + 1 and not row[-1].text else row
            check_width(cells, labels, least=labels.index("black") + 1)
            page.games.append(_game_row(page, number, cells, labels))
    rounds = {game.round for game in page.games}
    page.round = rounds.pop() if len(rounds) == 1 else 0


def _game_row(page: Page, number: int, row: Row, labels: Sequence[str]) -> GameRow:
    middle = labels.index("result")

    def side(colour: str, columns: range) -> Entrant:
        own = {labels[at]: row[at] for at in columns}
        at = labels.index(colour)
        title = "" if labels[at - 1] else row[at - 1].text
        seated = _player(page, row[at].text, text_under(own, *RATING_LABELS), title)
        return Entrant(seated, whole(text_under(own, "no")) or row[at].player)

    white, written = side("white", range(middle)), row[middle].text
    table = whole(row[0].text) if labels[0] == "bo" else None
    rival = row[labels.index("black")].text
    try:
        if not rival or idle_status(rival):
            return GameRow(number, table, white, None, (read_number(written) or 0, 0))
        result, forfeit = read_result(written)
    except ValueError as error:
        raise PageError(f"{white.player.name} has the result {written!r}, which {error}") from None
    black = side("black", range(middle + 1, len(row)))
    return GameRow(number, table, white, black, POINTS.get(result), forfeit)
