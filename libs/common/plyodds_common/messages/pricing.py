"""What engines and the pricer say of a position."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from plyodds_common.chess.wdl import Wdl
from plyodds_common.messages.base import AboutGame
from plyodds_common.messages.sources import UciMove
from plyodds_common.tournament.base import CompactModel, FrozenModel
from plyodds_common.tournament.model import Result

Tier = Literal["full", "light", "ratings", "result"]
Probability = Annotated[float, Field(ge=0, le=1)]

MATE = 32_000  # mate in n scores MATE - n
PROBE_NODES = 10_000
REMAINDER = "other"  # the name of the factor that is no reason, but what the reasons leave over
# The kinds of search. A model is fitted on one, and may be given no other.
ONE_LINE, THREE_LINES = "one-line", "three-lines"
SEARCH_KINDS = ONE_LINE, THREE_LINES


class Search(FrozenModel):
    """One engine search. Unlike all else, scores are centipawns for the side to move."""

    nodes: int
    depth: int
    scores: tuple[int, ...] = Field(min_length=1)  # best line first
    moves: tuple[str, ...]
    by_depth: tuple[int, ...]  # the best line's score at depth 1, 2, ...
    kind: str = THREE_LINES  # only a one-line search has the rest
    pv: tuple[str, ...] = ()  # the best line's first moves
    bound: int = 0  # 1 if the best score is only a lower bound, and -1 if an upper
    recheck: int | None = None  # the best score of the small search that found the other lines


class NetView(FrozenModel):
    """What an Lc0 network makes of a position. The lc0 program gives only the first two."""

    anchor: Wdl
    calibrated: bool  # to the two ratings; a net that hardly ever sees a draw cannot be
    raw: Wdl | None = None
    policy: dict[str, float] = Field(default_factory=dict)  # for moves with at least 0.1%
    moves_left: float | None = None  # in plies
    signature: tuple[float, ...] = ()  # its outputs on fixed positions, which tell nets apart


class Analysis(AboutGame):
    """It has Stockfish's `search` or a network's `net`.

    It has neither where no engine could be had, or the game is over by the rules.
    """

    ply: int = Field(ge=0)
    line: str
    engine: str | None
    search: Search | None
    net: NetView | None = None

    @property
    def deep(self) -> bool:
        return self.search is not None and self.search.nodes > PROBE_NODES

    @property
    def prompt(self) -> bool:
        return not self.deep


class Continuation(FrozenModel):
    """A move that may come next, and the searches of the position after it."""

    move: UciMove
    likelihood: Probability
    probe: Search | None  # None if the move ends the game
    deepest: Search | None = None


class Lookahead(AboutGame):
    """The engine's work so far on the moves that may follow one position, likeliest first."""

    ply: int = Field(ge=0)
    line: str
    engine: str | None
    continuations: tuple[Continuation, ...]

    @property
    def prompt(self) -> bool:
        return False


class Candidate(FrozenModel):
    """A move that may come next: how likely this player is to play it, and the odds after it."""

    move: str  # in SAN
    uci: UciMove
    likelihood: Probability
    white: Probability
    draw: Probability
    black: Probability
    error: float | None = Field(default=None, ge=0)  # as for a price
    nodes: int


class Candidates(AboutGame):
    """The likely moves in a game's position, likeliest first. With none, it withdraws the last."""

    ply: int = Field(ge=0)
    line: str
    revision: int  # of the game
    moves: tuple[Candidate, ...]

    @property
    def prompt(self) -> bool:
        return False


class Factor(FrozenModel):
    """One reason for a price to differ from its anchor, in probability gained by each result."""

    name: str
    white: float
    draw: float
    black: float
    text: str


def reasons_in(factors: Iterable[Factor]) -> list[str]:
    """The sentences that are worth reading out, largest first."""
    return [factor.text for factor in factors if factor.name != REMAINDER]


class PositionId(CompactModel):
    """Where a game stands: its ply, the hash of its moves so far, and its result."""

    ply: int
    line: str
    result: Result = "*"


START = PositionId(ply=0, line="")  # of a game that has no move, or no price yet


class Price(AboutGame, CompactModel):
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
    # One standard error of how far a deeper search tends to move each of the three odds. It is
    # 0 for a result, and None from ratings alone or from a model that was fitted without one.
    error: float | None = Field(default=None, ge=0)
    lc0: Wdl | None = None  # a network's view, calibrated to the ratings where it can be
    tier: Tier
    tier_shift: Wdl | None = None  # how much of the change since the last price is the tier's
    model: str
    nodes: int = 0
    pondered: bool = False  # it is the position's first price, and was searched before the move
    thinking: float = 0  # seconds since the move, if the player's thought is the only news
    current: bool  # false when an earlier ply is filled in
    revision: int  # of the game
    result: Result = "*"
    factors: tuple[Factor, ...] = ()
    flags: tuple[str, ...] = ()

    @property
    def position(self) -> PositionId:
        return PositionId(ply=self.ply, line=self.line, result=self.result)

    @property
    def odds(self) -> Wdl:
        return Wdl(self.white, self.draw, self.black)

    @property
    def anchor(self) -> Wdl:
        return Wdl(self.anchor_white, self.anchor_draw, self.anchor_black)

    @property
    def prompt(self) -> bool:
        return self.current and (self.pondered or self.nodes <= PROBE_NODES)
