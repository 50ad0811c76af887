"""What the five pages of a team event say, once they have been read."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum

from plyodds_common.tournament.model import Player, Result

Score = tuple[float, float]

ROWS_SHOWN_AT_FIRST = 150  # where the site cuts a list, unless it is asked for all of it


class Kind(IntEnum):
    """The kinds of page, by their `art` in the address."""

    RANKS = 0
    PAIRINGS = 2
    BOARDS = 3
    PLAYERS = 16
    TEAMS = 32


PageId = tuple[Kind, int]  # with its round, which is 0 for teams and players


@dataclass(frozen=True)
class PairedTeam:
    """A team as one page names it."""

    name: str
    number: int | None = None
    federation: str | None = None


@dataclass(frozen=True)
class Entrant:
    """A player, with the site's number for them and their place in the squad."""

    player: Player
    number: int | None
    board: int | None = None


@dataclass(frozen=True)
class BoardRow:
    """One game of a match, with the players as the page sets them: the left team's first."""

    board: int
    left: Entrant
    right: Entrant
    left_has_white: bool | None
    result: Result  # the left player's points first
    forfeit: bool


@dataclass(frozen=True)
class Pairing:
    """A match as a page shows it."""

    table: int
    left: PairedTeam
    right: PairedTeam
    score: Score | None  # it may be of a match under way
    boards: tuple[BoardRow, ...] = ()
    forfeit: bool = False  # the score is written as one


@dataclass
class Page:
    """One list, or one round's pairings, boards or ranks. Its kind says which fields are filled."""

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
    warnings: list[str] = field(default_factory=list)  # of cells that are taken as unknown

    @property
    def sides(self) -> list[PairedTeam]:
        """Every team that a round's page names."""
        playing = [side for each in self.pairings for side in (each.left, each.right)]
        return [*playing, *self.byes, *self.unpaired]

    def newer_than(self, other: "Page") -> bool:
        """False unless both say when they were updated."""
        return bool(self.updated and other.updated and self.updated > other.updated)


def page_name(page: PageId) -> str:
    return page[0].name.lower() + f" of round {page[1]}" * bool(page[1])
