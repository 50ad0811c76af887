"""The messages on the topics. Probabilities speak for White."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Literal, Self, TypedDict

from pydantic import AwareDatetime, Field, model_validator

from plyodds_common.tournament import Player, Record, Result, RoundSheet, Rules, Team

Origin = Literal["live", "replay", "synthetic"]
Tier = Literal["full", "light", "ratings", "result"]
Probability = Annotated[float, Field(ge=0, le=1)]
UciMove = Annotated[str, Field(pattern=r"^[a-h][1-8][a-h][1-8][qrbn]?$")]
Wdl = tuple[float, float, float]

MATE = 32_000  # mate in n scores MATE - n
MAX_PLIES = 2_000
PROBE_NODES = 10_000


class Stamp(TypedDict):
    """What a message inherits from the one that caused it."""

    event: str
    feed: int
    origin: Origin
    event_time: datetime
    observed_at: datetime


class Message(Record):
    event: str
    feed: int = 0  # when the source started, in epoch ms; a later feed replaces an earlier one
    origin: Origin
    event_time: AwareDatetime
    observed_at: AwareDatetime
    produced_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def key(self) -> str:
        return self.event

    def stamp(self) -> Stamp:
        return Stamp(
            event=self.event,
            feed=self.feed,
            origin=self.origin,
            event_time=self.event_time,
            observed_at=self.observed_at,
        )


class AboutGame(Message):
    game: str

    @property
    def key(self) -> str:
        return f"{self.event}/{self.game}"


class AboutOutcome(Message):
    outcome: str

    @property
    def key(self) -> str:
        return f"{self.event}/{self.outcome}"


class Play(Record):
    """A game's players and moves: all that pricing may look at."""

    white: Player
    black: Player
    year: int | None = None
    time_control: str | None = None
    start_fen: str | None = None
    moves: tuple[UciMove, ...] = Field(default=(), max_length=MAX_PLIES)
    clocks: tuple[float | None, ...] = ()  # the mover's seconds left after each move
    flags: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _one_clock_per_move(self) -> Self:
        if len(self.clocks) != len(self.moves):
            raise ValueError("clocks must have one entry per move, null where unknown")
        return self


class Game(Play, AboutGame):
    """The whole game so far."""

    round: int
    revision: int
    result: Result = "*"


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

    @property
    def key(self) -> str:
        return f"{self.event}/{self.source}"


class Search(Record):
    """One engine search. Unlike all else, scores are centipawns for the side to move."""

    nodes: int
    depth: int
    scores: tuple[int, ...] = Field(min_length=1)  # best line first
    moves: tuple[str, ...]
    by_depth: tuple[int, ...]  # the best line's score at depth 1, 2, ...


class Analysis(AboutGame):
    """`search` is None where no engine could be had, or the game is over by the rules."""

    ply: int = Field(ge=0)
    line: str
    engine: str | None
    search: Search | None

    @property
    def deep(self) -> bool:
        return self.search is not None and self.search.nodes > PROBE_NODES


class Factor(Record):
    """One reason for a price to differ from its anchor, in probability gained by each result."""

    name: str
    white: float
    draw: float
    black: float
    text: str


class Price(AboutGame):
    """One ply's odds. Tier `result` settles a finished game, and repeats its last ply."""

    ply: int = Field(ge=0)
    line: str
    move: str | None  # in SAN
    white: Probability
    draw: Probability
    black: Probability
    anchor_white: Probability
    anchor_draw: Probability
    anchor_black: Probability
    tier: Tier
    model: str
    nodes: int = 0
    thinking: float = 0  # seconds since the move, if the player's thought is the only news
    current: bool  # false when an earlier ply is filled in
    revision: int  # of the game
    result: Result = "*"
    factors: tuple[Factor, ...] = ()
    flags: tuple[str, ...] = ()


class TeamOdds(Record):
    team: str
    p_win: float
    p_win_se: float
    p_top_shared: float
    p_medal: float
    points: float  # so far


class Mover(Record):
    """How far one board has moved one team's P(win) since the forecast before."""

    game: str
    ply: int
    team: str
    change: float


class Forecast(Message):
    state: str  # pre, after-N or live-N
    backfill: bool = False  # about an earlier moment, and so never the current forecast
    runs: int
    effective_runs: float
    teams: tuple[TeamOdds, ...]
    movers: tuple[Mover, ...] = ()


class PathPoint(Record):
    """A team's points after a round, with the 10th and 90th percentiles."""

    round: int
    mean: float
    low: float
    high: float


class TeamProjection(Record):
    team: str
    mean_mp: float
    median_mp: float
    p_mp: tuple[float, ...]  # P(final points = index × the projection's points_step)
    p_mp_at_least: tuple[float, ...]
    p_rank: tuple[float, ...]  # from first place; trailing zeros are left off
    path: tuple[PathPoint, ...]
    next_opponents: dict[str, float]


class MatchProjection(Record):
    white: str
    black: str
    p_score: tuple[float, ...]  # P(the white team scores index / 2 game points)
    # For a key match: the contenders' P(win) if its white team wins, draws or loses it.
    p_win_if: dict[str, tuple[float | None, float | None, float | None]] = Field(
        default_factory=dict
    )


class Projection(Message):
    state: str
    points_step: float
    round: int | None  # of `matches`
    opponents_round: int | None  # of `next_opponents`
    teams: tuple[TeamProjection, ...]
    matches: tuple[MatchProjection, ...]


class Leverage(Record):
    """The share of the title that is expected to change hands when this game's result is known."""

    game: str
    leverage: float


class Focus(Message):
    boards: tuple[Leverage, ...]


class Level(Record):
    price: Decimal
    size: Decimal


class Book(AboutOutcome):
    asset: str
    bids: tuple[Level, ...]  # best first
    asks: tuple[Level, ...]


class Signal(AboutOutcome):
    """`gap` is model − mid, or None with the reason in `withheld`."""

    state: str
    model: float
    model_se: float
    bid: float | None
    ask: float | None
    mid: float | None
    gap: float | None
    withheld: str | None
    book_time: AwareDatetime | None


class Request(Message):
    """A what-if question, with pins written as for `plyodds simulate --pin`."""

    id: str
    pins: tuple[str, ...] = Field(max_length=100)
    runs: int = Field(default=20_000, ge=100, le=200_000)


class Reply(Message):
    id: str
    teams: tuple[TeamOdds, ...] = ()
    error: str | None = None


class DeadLetter(Message):
    topic: str
    group: str
    body: str
    error: str
