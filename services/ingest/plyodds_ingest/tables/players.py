"""Players from the rows of a table."""

from collections.abc import Sequence

from plyodds_common.chess.names import fold
from plyodds_common.chess.person_names import is_nobody
from plyodds_common.tournament.model import Player
from plyodds_common.tournament.notation import read_birth_year, read_fide_id, read_rating
from plyodds_ingest.tables.row import Row

MAX_SQUAD = 64
PLAYER_COLUMNS = (
    "name",
    "rating",
    "rapid_rating",
    "blitz_rating",
    "title",
    "fide_id",
    "birth_year",
    "board_order",
)


def read_player(row: Row, team: str | None, unnamed: str) -> Player:
    name = row.text("name") or ""
    return Player(
        name=unnamed if is_nobody(name) else name,
        rating=row.read("rating", read_rating),
        rapid_rating=row.read("rapid_rating", read_rating),
        blitz_rating=row.read("blitz_rating", read_rating),
        title=fold(row.text("title") or "").upper() or None,
        fide_id=row.read("fide_id", read_fide_id),
        birth_year=row.read("birth_year", read_birth_year),
        team=team,
    )


def read_squad(rows: Sequence[Row], team: str) -> tuple[Player, ...]:
    """In board order; a row without one follows the row above. Nobody may be listed twice."""
    if len(rows) > MAX_SQUAD:
        raise rows[MAX_SQUAD].error(f"{team} has more than the limit of {MAX_SQUAD} players")
    squad: list[Player] = []
    lines: dict[object, int] = {}
    ordered, order = [], 0
    for row in rows:
        ordered.append((order := row.whole("board_order") or order, row))
    for _, row in sorted(ordered, key=lambda each: each[0]):
        player = read_player(row, team, f"{team} {len(squad) + 1}")
        who = player.fide_id or (fold(player.name), player.rating, row.whole("board_order"))
        if who in lines:
            raise row.error(f"{player.name} is in {team} twice; see also line {lines[who]}")
        lines[who] = row.line
        squad.append(player)
    return tuple(squad)
