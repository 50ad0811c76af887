"""What the market service publishes."""

from decimal import Decimal
from typing import Literal

from pydantic import AwareDatetime, Field

from plyodds_common.events.base import AboutOutcome, Message
from plyodds_common.tournament import Record, Result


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
    game: str | None = None  # for a single game's market; None for the title's
    result: Result | None = None  # of that game, on which the contract pays
    buy_edge: float | None = None  # per share, from buying at the ask, after the fee
    sell_edge: float | None = None  # per share, from selling at the bid, after the fee
    actionable: Literal["buy", "sell"] | None = None  # past costs and the Monte Carlo error
    size: float | None = None  # shares in the book at prices that leave an edge
    stake: float | None = None  # a capped fractional-Kelly stake, in dollars
    moves_price: bool = False  # the stake is more than the best level holds
    delay_seconds: float = 0  # the broadcast's declared delay
    model_age: float | None = None  # seconds, as are the other ages
    book_age: float | None = None
    feed_age: float | None = None
    cause: str | None = None  # what moved it, in words


class MarketState(Message):
    """An event's markets as a whole."""

    connected: bool
    overround: float | None = None  # the winner market's asks, summed, less 1
    teams: dict[str, str] = Field(default_factory=dict)  # by outcome, where it pays on one team
    unmatched: tuple[str, ...] = ()  # contracts that get no signal
