"""What ingest publishes: games, rounds, and its heartbeat."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import AwareDatetime, Field, model_validator

from plyodds_common.chess.time_control import GameKind, TimeControl, parse_time_control
from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages.base import AboutGame, Message
from plyodds_common.tournament.base import FrozenModel, added
from plyodds_common.tournament.model import Player, Result, RoundSheet, Rules, Team
from plyodds_common.tournament.stakes import Stakes

UciMove = Annotated[str, Field(pattern=r"^[a-h][1-8][a-h][1-8][qrbn]?$")]

MAX_PLIES = 2_000
ORPHANED = "orphaned"  # the flag of a game that goes on under another id


class GameContext(FrozenModel):
    """What an event for individuals knows of a game before its first move."""

    kind: GameKind  # as the event's rules have it
    odds: Wdl  # from the players' ratings, ages, records of draws and earlier rounds
    stakes: Stakes | None = None


class Play(FrozenModel):
    """A game's players and moves: all that pricing may look at."""

    white: Player
    black: Player
    site_ratings: bool = False  # the players' ratings are a chess site's, not FIDE's
    year: int | None = None
    time_control: str | None = None  # as the source wrote it
    control: TimeControl | None = None  # the same, parsed; read it through `stated_control`
    start_fen: str | None = None
    start_clocks: tuple[float | None, float | None] | None = None  # White's and Black's seconds
    moves: tuple[UciMove, ...] = Field(default=(), max_length=MAX_PLIES)
    clocks: tuple[float | None, ...] = ()  # the mover's seconds left after each move
    flags: tuple[str, ...] = ()
    context: GameContext | None = added(None)
    table: int | None = added(None)  # in its round, for a game that is on no round's sheet

    @model_validator(mode="after")
    def _one_clock_per_move(self) -> Self:
        if len(self.clocks) != len(self.moves):
            raise ValueError("clocks must have one entry per move, null where unknown")
        return self

    @property
    def stated_control(self) -> TimeControl | None:
        """The parsed time control, which older messages lack."""
        return self.control or parse_time_control(self.time_control)

    def with_time_control(self, text: str | None, armageddon: bool = False) -> Self:
        control = parse_time_control(text)
        if armageddon:
            control = (control or TimeControl()).as_armageddon()
        return self.model_copy(update={"time_control": text, "control": control})


class Game(Play, AboutGame):
    """The whole game so far."""

    round: int
    revision: int
    result: Result = "*"
    provisional: bool = False  # the result is the broadcast's, and not yet official


class Round(RoundSheet, Message):
    """Round 0 holds the rules and teams; later rounds hold pairings and results."""

    round: int = Field(ge=0)
    revision: int
    latest_round: int  # the last round paired so far, so a reader knows when it has them all
    name: str | None = None
    rules: Rules | None = None
    teams: tuple[Team, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.event}/{self.round}"


class EventOptions(FrozenModel):
    """An event as the command line gives it to `ingest` and `market`."""

    source: str  # a path that those services can read, or an address
    round: int | None = None
    speed: float | None = None  # of a replay; None is as fast as prices come
    tables: int | None = None
    books: str | None = None
    ratings: str | None = None
    birth_years: str | None = None
    preset: str | None = None


class AddedEvent(Message):
    """An entry on a deployment's list of events. A later one replaces it."""

    options: EventOptions
    ended: bool = False  # it was removed, or played to its end

    @property
    def prompt(self) -> bool:
        return False

    def ended_at(self, now: datetime) -> Self:
        return self.model_copy(update={"ended": True, "produced_at": now})


class Status(Message):
    """A source's heartbeat."""

    source: str
    alive: bool = True
    finished: bool = False
    paced: bool = True  # false when the source waits for the pipeline instead of the clock
    delay_seconds: float = 0
    round: int
    games: int
    games_finished: int
    no_title_odds: str | None = None  # why the event has none
    suspect: tuple[str, ...] = ()  # games whose last move may be the relay's fault
    disputed: tuple[str, ...] = ()  # games whose result the sources disagree on
    problems: tuple[str, ...] = ()  # what is wrong with each source that is failing
    revisions: dict[str, int] = Field(default_factory=dict)  # of games sent since the last one
    starts_at: AwareDatetime | None = None  # of the next round, while none is being played
    name: str | None = None  # the event's, for people

    @property
    def key(self) -> str:
        return f"{self.event}/{self.source}"
