"""The table of teams, by which the other tables' numbers are read."""

from pathlib import Path

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.tournament.model import MAX_TEAMS, Team
from plyodds_common.tournament.notation import is_unknown
from plyodds_ingest.tables.reader import read_table
from plyodds_ingest.tables.row import Row

# What stands for the opponent of a team that has no match, by the status that it means.
IDLE_WORDS = {
    "bye": "bye|pab|spielfrei|freilos|exempt|descansa",
    "unpaired": "unpaired|not paired|absent|withdrawn|withdrew",
}


class TeamList:
    """An event's teams by starting number. An entry named `bye` is a stand-in, and not a team."""

    def __init__(self, path: Path) -> None:
        self._file = path.name
        self.teams: dict[int, Team] = {}
        self._stand_ins: dict[int, str] = {}
        self._by_name: dict[str, list[str]] = {}
        for row in read_table(path, ["team_no", "team"], ["fed"], MAX_TEAMS, "teams"):
            number, name = row.required_whole("team_no"), row.required_text("team")
            namesakes = self._by_name.setdefault(fold(name), [])
            if number in self.teams or number in self._stand_ins or name in namesakes:
                raise row.error(f"team {number}, {name}, is listed twice")
            if status := idle_status(name):
                self._stand_ins[number] = status
            else:
                self.teams[number] = Team(name=name, number=number, federation=row.text("fed"))
                namesakes.append(name)

    def name(self, row: Row, column: str) -> str:
        """The team that a cell gives by number, or by name."""
        text = row.text(column) or ""
        if _is_name(text):
            if len(named := self._by_name.get(fold(text), [])) == 1:
                return named[0]
            hint = suggestion(text, (team.name for team in self.teams.values()))
            raise row.error(f"{column} is {text!r}, which is not in {self._file}{hint}")
        number = row.required_whole(column)
        if number not in self.teams:
            raise row.error(f"{column} is {number}, which is not in {self._file}")
        return self.teams[number].name

    def stand_in(self, row: Row, column: str) -> str | None:
        """`bye` or `unpaired` if the cell says so, "" if it is blank, and None if it is a team."""
        text = row.text(column) or ""
        if _is_name(text):
            return idle_status(text)
        number = None if text in ("-1", "-2") else row.whole(column)  # Swiss-Manager's nobody
        if number in self.teams:
            return None
        return self._stand_ins.get(number) if number else ""


def idle_status(text: str) -> str | None:
    """`bye` or `unpaired`, if that is what stands in place of a team's name."""
    return next((s for s, words in IDLE_WORDS.items() if fold(text) in words.split("|")), None)


def _is_name(text: str) -> bool:
    return text[:1].isalpha() and not is_unknown(text)
