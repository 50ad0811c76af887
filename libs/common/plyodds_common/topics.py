"""The topics, and the message that each carries."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from plyodds_common import events

M = TypeVar("M", bound=events.Message)

# Equal for every topic keyed by game, so that a game's messages meet in one consumer.
GAME_PARTITIONS = 12


@dataclass(frozen=True)
class Topic(Generic[M]):
    short_name: str
    message: type[M]
    partitions: int = 1
    compacted: bool = False
    latest_only: bool = False  # a newer message may replace one still waiting

    @property
    def name(self) -> str:
        return f"plyodds.{self.short_name}.v1"


GAMES = Topic("games", events.Game, GAME_PARTITIONS)
ROUNDS = Topic("rounds", events.Round, compacted=True)
STATUS = Topic("status", events.Status)
ANALYSES = Topic("analyses", events.Analysis, GAME_PARTITIONS)
PRICES = Topic("prices", events.Price, GAME_PARTITIONS)
FORECASTS = Topic("forecasts", events.Forecast)
PROJECTIONS = Topic("projections", events.Projection)
FOCUS = Topic("focus", events.Focus, compacted=True, latest_only=True)
BOOKS = Topic("books", events.Book)
SIGNALS = Topic("signals", events.Signal)
MARKETS = Topic("markets", events.MarketState)
REQUESTS = Topic("requests", events.Request)
REPLIES = Topic("replies", events.Reply)
DEAD_LETTERS = Topic("dead-letters", events.DeadLetter)

ALL: tuple[Topic[Any], ...] = (
    GAMES,
    ROUNDS,
    STATUS,
    ANALYSES,
    PRICES,
    FORECASTS,
    PROJECTIONS,
    FOCUS,
    BOOKS,
    SIGNALS,
    MARKETS,
    REQUESTS,
    REPLIES,
    DEAD_LETTERS,
)
