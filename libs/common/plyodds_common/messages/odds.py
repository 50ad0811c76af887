"""What the simulator says of a tournament, and is asked."""

from typing import NamedTuple

from pydantic import Field

from plyodds_common.messages.base import Message
from plyodds_common.messages.pricing import PositionId
from plyodds_common.tournament.base import FrozenModel

ThreeWays = tuple[float, float, float]  # for a win, a draw and a loss


class State(NamedTuple):
    """How far an event has got. Messages spell it `pre`, `after-N` or `live-N`."""

    round: int
    live: bool = False  # the round is under way, and not over

    @classmethod
    def parse(cls, text: str) -> "State":
        word, _, number = text.partition("-")
        return cls(int(number or 0), word == "live")

    def __str__(self) -> str:
        return (
            f"{'live' if self.live else 'after'}-{self.round}" if self.round or self.live else "pre"
        )


class TeamOdds(FrozenModel):
    """One team's odds of the title and of a medal."""

    team: str
    p_win: float
    p_win_se: float  # the Monte Carlo error
    p_top_shared: float
    p_medal: float
    points: float  # so far
    p_win_error: float = 0  # how far the errors of the running games' prices could move p_win
    rank: int | None = None  # in the official standings so far; shared by those who are level


class BetOdds(FrozenModel):
    """What a share of one bet is worth."""

    p: float
    p_se: float  # the Monte Carlo error
    p_error: float = 0  # how far the errors of the running games' prices could move it
    outdated: bool = False  # games that the runs do not follow have moved it since they were drawn


class Mover(FrozenModel):
    """How far one board has moved one team's P(win) since the forecast before."""

    game: str
    ply: int
    team: str
    change: float
    by_move: float = 0  # the part due to that ply's first price, and not to depth or thought


class Forecast(Message):
    """Every team's odds, and what they rest on."""

    state: str  # pre, after-N or live-N
    backfill: bool = False  # about an earlier moment, and so never the current forecast
    runs: int
    effective_runs: float
    teams: tuple[TeamOdds, ...]
    movers: tuple[Mover, ...] = ()
    positions: dict[str, PositionId] = Field(default_factory=dict)  # of the games that it follows
    revision: int | None = None  # of the latest round that it knows
    bets: dict[str, BetOdds] = Field(default_factory=dict)  # those on the market's watchlist

    @property
    def prompt(self) -> bool:
        return bool(self.movers)


class PathPoint(FrozenModel):
    """A team's points after a round, with the 10th and 90th percentiles."""

    round: int
    mean: float
    low: float
    high: float


class TeamProjection(FrozenModel):
    """The spread of one team's final points and rank, and its likely next opponents."""

    team: str
    mean_mp: float
    median_mp: float
    p_mp: tuple[float, ...]  # P(final points = index × the projection's points_step)
    p_mp_at_least: tuple[float, ...]
    p_rank: tuple[float, ...]  # from first place; trailing zeros are left off
    path: tuple[PathPoint, ...]
    next_opponents: dict[str, float]
    p_reach: dict[int, float] = Field(default_factory=dict)  # by N: among a knock-out's last N


class MatchProjection(FrozenModel):
    """The odds of each score of one match in the current round."""

    white: str
    black: str
    p_score: tuple[float, ...]  # P(the white team scores index / 2 game points)
    # For a key match: the contenders' P(win) if its white team wins, draws or loses it.
    p_win_if: dict[str, tuple[float | None, float | None, float | None]] = Field(
        default_factory=dict
    )
    p_result: ThreeWays | None = None  # of the whole match or tie, for its white side
    # The same from the boards' odds alone, without the sides' form. None until all are seated.
    p_boards_alone: ThreeWays | None = None
    # By game that is not over: `p_result` if that game's White wins, draws or loses it.
    p_result_if: dict[str, tuple[ThreeWays, ThreeWays, ThreeWays]] = Field(default_factory=dict)


class Projection(Message):
    """All that one fresh simulation says, beyond the title odds."""

    state: str
    points_step: float
    round: int | None  # of `matches`
    opponents_round: int | None  # of `next_opponents`
    teams: tuple[TeamProjection, ...]
    matches: tuple[MatchProjection, ...]
    p_playoff: float = 0  # that first place is played off
    # A knock-out's first round from top to bottom, once known. Neighbours meet; None is a bye.
    bracket: tuple[str | None, ...] = ()


class Leverage(FrozenModel):
    """The share of the title that is expected to change hands when this game's result is known."""

    game: str
    leverage: float
    # For the teams that it moves most: their P(win) if its White wins, draws or loses.
    p_win_if: dict[str, ThreeWays] = Field(default_factory=dict)


class Focus(Message):
    """The boards that bear most on the title, and so get the spare engine time."""

    boards: tuple[Leverage, ...]


class Request(Message):
    """A what-if question, with pins written as for `plyodds simulate --pin`.

    With `watch` it is no question: those games, or players' games, are kept in focus instead of
    the ones that were named before.
    """

    id: str
    pins: tuple[str, ...] = Field(default=(), max_length=100)
    watch: tuple[str, ...] | None = Field(default=None, max_length=100)
    runs: int = Field(default=20_000, ge=100, le=200_000)
    after_round: int | None = Field(default=None, ge=0)  # know only that much; None is now


class Reply(Message):
    """The answer to a what-if question."""

    id: str
    teams: tuple[TeamOdds, ...] = ()
    error: str | None = None
    unpinned: tuple[TeamOdds, ...] = ()  # from the same moment and random numbers, with no pins
