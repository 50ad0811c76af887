"""What the pages of an event say, once they have been read."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from plyodds_common.tournament.model import Player, Result
from plyodds_ingest.trf.crosstable import PlayerRow

Score = tuple[float, float]

ROWS_SHOWN_AT_FIRST = 150  # where the site cuts a list, unless it is asked for all of it


class Kind(Enum):
    """The kinds of page: five of a team event, and three of an individual one."""

    RANKS = auto()
    PAIRINGS = auto()
    BOARDS = auto()
    PLAYERS = auto()
    TEAMS = auto()
    STARTING_LIST = auto()
    GAMES = auto()
    CROSSTABLE = auto()


# Each kind's `art` in the address. One number means another page in the other sort of event.
INDIVIDUAL_KINDS = {Kind.STARTING_LIST: 0, Kind.GAMES: 2, Kind.CROSSTABLE: 5}
TEAM_KINDS = {Kind.RANKS: 0, Kind.PAIRINGS: 2, Kind.BOARDS: 3, Kind.PLAYERS: 16, Kind.TEAMS: 32}
ART = INDIVIDUAL_KINDS | TEAM_KINDS

PageId = tuple[Kind, int]  # with its round, which is 0 for a page that is not of one round


@dataclass(frozen=True, slots=True)
class PairedTeam:
    """A team as one page names it."""

    name: str
    number: int | None = None
    federation: str | None = None


@dataclass(frozen=True, slots=True)
class Entrant:
    """A player, with the site's number for them and their place in the squad."""

    player: Player
    number: int | None
    board: int | None = None


@dataclass(frozen=True, slots=True)
class BoardRow:
    """One game of a match, with the players as the page sets them: the left team's first."""

    board: int
    left: Entrant
    right: Entrant
    left_has_white: bool | None
    result: Result  # the left player's points first
    forfeit: bool


@dataclass(frozen=True, slots=True)
class Pairing:
    """A match as a page shows it."""

    table: int
    left: PairedTeam
    right: PairedTeam
    score: Score | None  # it may be of a match under way
    boards: tuple[BoardRow, ...] = ()
    forfeit: bool = False  # the score is written as one


@dataclass(frozen=True, slots=True)
class GameRow:
    """A game of an individual event, or with no opponent a bye or an absence."""

    round: int
    table: int | None
    white: Entrant
    black: Entrant | None
    points: Score | None  # None until it is over
    forfeit: bool = False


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
    players: list[PlayerRow] = field(default_factory=list)
    games: list[GameRow] = field(default_factory=list)
    rounds: int | None = None  # that the event has in all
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
    return page[0].name.lower().replace("_", " ") + f" of round {page[1]}" * bool(page[1])
