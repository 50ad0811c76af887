"""An event's field, from a bare table of its players."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from plyodds_common.chess.names import name_key
from plyodds_common.chess.person_names import is_nobody
from plyodds_common.errors import InputError
from plyodds_common.tournament.model import MAX_TEAMS, Team
from plyodds_ingest.tables.players import MAX_SQUAD, PLAYER_COLUMNS, read_player, read_squad
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.row import Row

RATINGS = "rating|rapid_rating|blitz_rating"

_NUMBER = "number|seed|no|sno"


@dataclass(frozen=True)
class Field:
    """Those who have entered an event."""

    teams: tuple[Team, ...]
    numbered: bool = False  # by the table; otherwise the numbers only count its rows


def read_field(path: Path, in_teams: bool) -> Field:
    if in_teams:
        rows = read_table(path, ["team", "rating"], PLAYER_COLUMNS, MAX_TEAMS * MAX_SQUAD)
        return _teams(rows)
    rows = read_table(path, ["name", RATINGS], [*PLAYER_COLUMNS, "fed"], MAX_TEAMS, "players")
    if not rows:
        raise InputError(f"{path} lists no players")
    numbers = _numbers(rows)
    namesakes = Counter(name_key(row.text("name") or "") for row in rows)
    teams, lines = [], dict[object, int]()
    for place, row in enumerate(rows):
        player = read_player(row, None, "?")
        if is_nobody(player.name):
            raise row.error("name is blank")
        shared_name = player.fide_id and namesakes[name_key(player.name)] > 1
        who = player.fide_id or name_key(player.name)
        if lines.setdefault(who, row.line) != row.line:
            raise row.error(
                f"{player.name} is listed twice; see also line {lines[who]}. "
                "Namesakes each need a fide_id of their own"
            )
        name = player.name + f" ({player.fide_id})" * bool(shared_name)
        number = numbers[place] if numbers else place + 1
        squad = (player.model_copy(update={"name": name, "team": name}),)
        teams.append(Team(name=name, number=number, federation=row.text("fed"), squad=squad))
    return Field(tuple(sorted(teams, key=lambda team: team.number)), bool(numbers))


def _numbers(rows: Sequence[Row]) -> list[int]:
    """Empty if the table gives none."""
    numbers = [row.whole(_NUMBER) or 0 for row in rows]
    if not any(numbers):
        return []
    for place, (row, number) in enumerate(zip(rows, numbers, strict=True)):
        if not 1 <= number <= len(rows) or number in numbers[:place]:
            raise row.error(f"each player needs a number of their own, from 1 to {len(rows)}")
    return numbers


def _teams(rows: Sequence[Row]) -> Field:
    squads: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        squads[row.required_text("team")].append(row)
    teams = (
        Team(name=name, number=number, federation=own[0].text("fed"), squad=read_squad(own, name))
        for number, (name, own) in enumerate(squads.items(), start=1)
    )
    return Field(tuple(teams))
