"""One name for each team across a tournament's pages, however each page spells it.

Teams go by name, as numbers change when squads do; by number only to follow a renaming.
"""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from plyodds_common.chess.names import fold, name_key
from plyodds_common.tournament.identity import Aliases
from plyodds_ingest.chess_results.model import Entrant, Kind, Page, PageId, PairedTeam, page_name

_CLOSE = 0.7  # by difflib's ratio
_ORDINAL = re.compile(r"\b(?:\d+|[a-z]|[ivx]+)\b")  # India 2 is not a slip for India 3


class TeamNames:
    """The teams that the pages name, and which of them each spelling means."""

    def __init__(self, pages: Mapping[PageId, Page], aliases: Mapping[str, str]) -> None:
        listed = pages.get((Kind.TEAMS, 0))
        self.teams = {side.name: side for side in listed.teams} if listed else {}
        self.warnings: list[str] = []
        self.ambiguity: str | None = None  # a name that may or may not be a new team
        self.unlisted = False  # whether a round names a team that the list does not
        self._listed, self._aliases = frozenset(self.teams), Aliases(aliases)
        self._names = {key(name): name for key in (name_key, fold) for name in self.teams}
        self._pages_of: dict[str, set[PageId]] = defaultdict(set)  # by folded spelling
        rounds = sorted(((at, p) for at, p in pages.items() if p.sides), key=lambda e: -e[0][1])
        for at, page in rounds:
            for side in page.sides:
                self._pages_of[fold(side.name)].add(at)
        for at, page in rounds:
            self._meet(at, page)
        if players := pages.get((Kind.PLAYERS, 0)):
            self._meet_squads({each.player.team or "" for each in players.entrants})

    def renamed(self, page: Page) -> Page:
        """The page with our names. Players and ranks of no known team are left out."""

        def ours(side: PairedTeam) -> PairedTeam:
            name = self._find(side.name) or side.name
            return side if name == side.name else replace(side, name=name)

        def in_team(entrant: Entrant, team: str) -> Entrant:
            return replace(entrant, player=entrant.player.model_copy(update={"team": team}))

        teams = ((each, self._find(each.player.team or "")) for each in page.entrants)
        return replace(
            page,
            pairings=[replace(p, left=ours(p.left), right=ours(p.right)) for p in page.pairings],
            byes=[ours(side) for side in page.byes],
            unpaired=[ours(side) for side in page.unpaired],
            ranks=[(ours(side), rank) for side, rank in page.ranks if self._find(side.name)],
            entrants=[in_team(each, team) for each, team in teams if team],
        )

    def _find(self, name: str) -> str | None:
        if name in self.teams:
            return name
        spellings = (
            key(each) for each in (name, self._aliases.ours(name)) for key in (fold, name_key)
        )
        return next((self._names[each] for each in spellings if each in self._names), None)

    def _meet(self, at: PageId, page: Page) -> None:
        here = {self._find(side.name) for side in page.sides}
        for side in page.sides:
            name = self._find(side.name)
            if name is None:
                absent = [team for team in self.teams if team not in here]
                name = self._stranger(at, side, absent)
                self._names[fold(side.name)] = name
                self._names.setdefault(name_key(side.name), name)
                here.add(name)
            known = self.teams.setdefault(name, side)
            if known.number is None and side.number:
                self.teams[name] = replace(known, number=side.number)

    def _stranger(self, at: PageId, side: PairedTeam, absent: list[str]) -> str:
        self.unlisted = bool(self._listed)
        if numbered := [t for t in absent if side.number and self.teams[t].number == side.number]:
            return numbered[0]
        own = self._pages_of[fold(side.name)]
        never_beside = [team for team in absent if not own & self._pages_of[fold(team)]]
        said = f"{side.name!r}, in the {page_name(at)},"
        if meant := _only_close(side.name, never_beside):
            self.warnings.append(f"{said} is taken for {meant!r}")
            return meant
        missed = [t for t in never_beside if t in self._listed]
        missed = [t for t in missed if self._pages_of[fold(t)] or len(missed) == 1]
        if missed:
            self.ambiguity = self.ambiguity or (
                f"{said} is not in the list of teams, and {missed[0]!r} is missing from that page; "
                f'if they are one team, put "{side.name}" = "{missed[0]}" under [aliases], and '
                "otherwise get a newer list"
            )
        elif self._listed:
            self.warnings.append(f"{said} is not in the list of teams, and is taken for a new one")
        return side.name

    def _meet_squads(self, spellings: set[str]) -> None:
        without_players = self.teams.keys() - set(map(self._find, spellings))
        for name in sorted(each for each in spellings if not self._find(each)):
            if meant := _only_close(name, without_players):
                self._names[fold(name)] = meant
                self.warnings.append(f"{name!r}, in the list of players, is taken for {meant!r}")
            elif self._listed and without_players:
                self.warnings.append(f"the players of {name!r} are left out, as it is no team")


def _only_close(name: str, teams: Iterable[str]) -> str | None:
    """The one team of which `name` is a misspelling, or the start."""
    own = fold(name)

    def close(other: str) -> bool:
        if len(own) >= 12 and other.startswith(own):  # long names are cut to fit a column
            return True
        alike = difflib.SequenceMatcher(None, own, other).ratio() >= _CLOSE
        return alike and _ORDINAL.findall(own) == _ORDINAL.findall(other)

    found = [team for team in teams if close(fold(team))]
    return found[0] if len(found) == 1 else None
