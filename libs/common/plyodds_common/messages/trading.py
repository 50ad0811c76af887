"""What the market service publishes. Prices are dollars for a share that pays 1."""

from datetime import datetime
from decimal import Decimal
from typing import Literal, Self

from pydantic import AwareDatetime, Field

from plyodds_common.messages.base import AboutOutcome, Message
from plyodds_common.messages.venues import BestPrice, SureProfit
from plyodds_common.tournament.base import FrozenModel
from plyodds_common.tournament.model import Result

POLYMARKET = "polymarket"  # the venue of a message that names none
LAPSED = "lapsed"  # the reason for withholding a signal that nobody stands behind any more

# The fields of a signal that is withheld.
_NO_ADVICE = {
    **dict.fromkeys(("gap", "gap_points", "buy_edge", "sell_edge", "actionable"), None),
    **dict.fromkeys(("size", "stake", "shares", "limit"), None),
    **dict.fromkeys(("at_risk", "expected_profit"), None),
    "moves_price": False,
    "hedge": False,
}


class Leased(Message):
    """A message that holds only until a time by the wall clock, and is renewed while it holds."""

    valid_until: AwareDatetime | None = None
    renewal: bool = False  # it says nothing new, but that the last one still holds

    @property
    def prompt(self) -> bool:
        return not self.renewal

    def holds_at(self, wall: datetime) -> bool:
        return self.valid_until is not None and wall < self.valid_until


class Level(FrozenModel):
    """The shares on offer at one price."""

    price: Decimal
    size: Decimal


class Book(AboutOutcome):
    """One contract's order book."""

    asset: str
    bids: tuple[Level, ...]  # best first
    asks: tuple[Level, ...]
    received_at: AwareDatetime | None = None  # when its last change reached us
    fault: str | None = None  # why it cannot be traded on
    tick: Decimal | None = None
    fee_rate: float = 0  # a taker pays fee_rate × (price × (1 − price)) ^ fee_exponent
    fee_exponent: float = 1
    min_size: float = 0
    order_delay: float = 0  # seconds for which the venue holds a taker's order
    assumed: bool = False  # made from a past price, with a spread and depth of our choosing
    venue: str = POLYMARKET
    fee_rounding: float = 0  # an order's cost is rounded up to a multiple of this


class Signal(Leased, AboutOutcome):
    """Our odds of one contract beside its book, and the order that they call for, if any.

    `gap` is model − mid, or None with the reason in `withheld`.
    """

    state: str
    model: float
    model_se: float
    bid: float | None
    ask: float | None
    mid: float | None
    gap: float | None
    withheld: str | None
    book_time: AwareDatetime | None
    game: str | None = None  # for a single game's market; None for any other
    result: Result | None = None  # of that game, on which the contract pays
    buy_edge: float | None = None  # per share, from buying at the ask, after the fee
    sell_edge: float | None = None  # per share, from selling at the bid, after the fee
    actionable: Literal["buy", "sell"] | None = None  # past costs and the model's error
    size: float | None = None  # shares in the book at prices that leave an edge
    stake: float | None = None  # this contract's part of the portfolio's orders, in dollars
    moves_price: bool = False  # the stake is more than the best level holds
    delay_seconds: float = 0  # the broadcast's declared delay
    model_age: float | None = None  # seconds, as are the other ages
    book_age: float | None = None
    feed_age: float | None = None
    cause: str | None = None  # what moved it, in words
    gap_points: float | None = None  # 100 × gap
    shares: float | None = None  # what the stake buys
    limit: float | None = None  # the worst price that it reaches
    fee_rate: float = 0
    market: str = ""  # the slug or ticker of the venue's event
    asset: str = ""
    anchor: float | None = None  # for a game, as is the ply
    ply: int | None = None
    payout: float | None = None  # once it is known
    venue: str = POLYMARKET
    bet: str = ""  # what it pays on, as `plyodds fair` takes it
    players: tuple[str, ...] = ()  # the teams or players against whose caps it counts
    held: float = 0  # shares, by the positions file; below 0 for the opposite share
    at_risk: float | None = None  # the dollars that the order and what is held here could lose
    expected_profit: float | None = None  # of the order, in dollars after fees
    hedge: bool = False  # the order narrows the spread of what is held

    def withheld_for(self, reason: str) -> Self:
        cause = f"Withheld: {reason.replace('_', ' ')}"
        withheld = {"withheld": reason, "cause": cause, "renewal": False}
        return self.model_copy(update=_NO_ADVICE | withheld)


class MarketState(Leased):
    """An event's markets as a whole."""

    connected: bool  # to every venue
    overround: float | None = None  # the winner market's asks, summed, less 1
    teams: dict[str, str] = Field(default_factory=dict)  # by outcome, where it pays on one team
    unmatched: tuple[str, ...] = ()  # contracts that get no signal
    why_unmatched: dict[str, str] = Field(default_factory=dict)
    overrounds: dict[str, float] = Field(default_factory=dict)  # by slug, games included
    recorded: bool = False  # the books come from a file
    shifted: bool = False  # and that file is from another day
    venues: dict[str, bool] = Field(default_factory=dict)  # whether each is connected
    best: tuple[BestPrice, ...] = ()  # of the bets that several venues list
    sure: tuple[SureProfit, ...] = ()

    def disconnected(self) -> Self:
        """What is left of it once nobody stands behind it."""
        venues = dict.fromkeys(self.venues, False)
        return self.model_copy(
            update={"connected": False, "venues": venues, "best": (), "sure": ()}
        )
