"""The topics, and the message that each carries."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from plyodds_common import messages

M = TypeVar("M", bound=messages.Message)

# Equal for every topic keyed by game, so that a game's messages meet in one consumer.
GAME_PARTITIONS = 12


@dataclass(frozen=True)
class Topic(Generic[M]):
    """A named stream of one kind of message."""

    short_name: str
    message: type[M]
    partitions: int = 1
    compacted: bool = False
    latest_only: bool = False  # a newer message may replace one still waiting

    @property
    def name(self) -> str:
        return f"plyodds.{self.short_name}.v1"


# Its partitions are also what the members of a group share, when each event needs one owner.
EVENTS = Topic("events", messages.AddedEvent, 12, compacted=True)
GAMES = Topic("games", messages.Game, GAME_PARTITIONS)
ROUNDS = Topic("rounds", messages.Round, compacted=True)
STATUS = Topic("status", messages.Status)
ANALYSES = Topic("analyses", messages.Analysis, GAME_PARTITIONS)
LOOKAHEAD = Topic("lookahead", messages.Lookahead, GAME_PARTITIONS)
PRICES = Topic("prices", messages.Price, GAME_PARTITIONS)
CANDIDATES = Topic("candidates", messages.Candidates, GAME_PARTITIONS)
FORECASTS = Topic("forecasts", messages.Forecast)
PROJECTIONS = Topic("projections", messages.Projection)
FOCUS = Topic("focus", messages.Focus, compacted=True, latest_only=True)
BOOKS = Topic("books", messages.Book)
SIGNALS = Topic("signals", messages.Signal)
MARKETS = Topic("markets", messages.MarketState)
WATCHLISTS = Topic("watchlists", messages.Watchlist, compacted=True, latest_only=True)
OUTCOMES = Topic("outcomes", messages.JointOutcomes)
PORTFOLIOS = Topic("portfolios", messages.Portfolio)
REQUESTS = Topic("requests", messages.Request)
REPLIES = Topic("replies", messages.Reply)
DEAD_LETTERS = Topic("dead-letters", messages.DeadLetter)

ALL: tuple[Topic[Any], ...] = (
    GAMES,
    ROUNDS,
    STATUS,
    ANALYSES,
    LOOKAHEAD,
    PRICES,
    CANDIDATES,
    FORECASTS,
    PROJECTIONS,
    FOCUS,
    BOOKS,
    SIGNALS,
    MARKETS,
    WATCHLISTS,
    OUTCOMES,
    PORTFOLIOS,
    REQUESTS,
    REPLIES,
    DEAD_LETTERS,
    EVENTS,
)
