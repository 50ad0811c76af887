"""Contracts taken together: how they pay in the same runs, and what to hold of them."""

from typing import Literal

from pydantic import Field

from plyodds_common.contracts import Bet
from plyodds_common.messages.base import Message
from plyodds_common.messages.trading import Leased
from plyodds_common.tournament.base import FrozenModel

MOST_BETS = 2000
QUANTILES = (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)

ByResult = tuple[float, float, float]  # if White wins, draws and loses


class Watchlist(Message):
    """The bets that the market service needs the simulator to value."""

    bets: tuple[Bet, ...] = Field(max_length=MOST_BETS)


class JointOutcomes(Message):
    """The ways in which the watched bets paid together in one fresh simulation.

    `payouts` is base64 of zlib of one byte for each bet and way, bet by bet, in 240ths of a dollar.
    """

    state: str
    bets: tuple[str, ...]
    weights: tuple[float, ...]  # of the ways
    payouts: str
    # By running game, and then by bet: how far each result would move the bet's value.
    swings: dict[str, dict[str, ByResult]] = Field(default_factory=dict)

    @property
    def prompt(self) -> bool:
        return False


class Trade(FrozenModel):
    """One order of a portfolio. To sell is to buy the opposite share, at 1 − the price."""

    venue: str
    outcome: str
    side: Literal["buy", "sell"]
    shares: float
    limit: float
    stake: float  # dollars, with fees
    bet: str
    expected_profit: float
    hedge: bool = False  # it narrows the spread of what is already held


class Holding(FrozenModel):
    """What the positions file holds of one contract."""

    venue: str
    outcome: str
    bet: str
    shares: float  # below 0 for the opposite share
    cost: float  # dollars, as are the rest
    value: float  # by the model
    market_value: float | None = None  # at the mid, or the payout


class Prospects(FrozenModel):
    """What a set of positions may bring, in dollars."""

    cost: float = 0
    value: float = 0  # by the model
    expected_profit: float = 0
    spread: float = 0  # the standard deviation of the profit
    quantiles: tuple[float, ...] = ()  # of the profit, at 1, 5, 25, 50, 75, 95 and 99%
    worst_case: float = 0  # the least profit in any run
    best_case: float = 0
    p_loss: float = 0


class BoardExposure(FrozenModel):
    """How far each result of one running game would move a portfolio's value, in dollars."""

    game: str
    white: str
    black: str
    if_white: float
    if_draw: float
    if_black: float


class Portfolio(Leased):
    """What is held, the orders that would best add to it, and what both may bring.

    The orders are those of the signals. With `withheld` there are none, and no figure is current.
    """

    bankroll: float
    withheld: str | None = None
    trades: tuple[Trade, ...] = ()
    holdings: tuple[Holding, ...] = ()
    held: Prospects = Prospects()
    advised: Prospects = Prospects()  # once the orders are filled, as are the next two
    exposure: dict[str, float] = Field(default_factory=dict)  # dollars staked, by team or player
    boards: tuple[BoardExposure, ...] = ()  # those that it hangs on, most first
    doubts: dict[str, str] = Field(default_factory=dict)  # holdings whose value is not current
    problem: str | None = None  # with the positions file, in words

    @property
    def prompt(self) -> bool:
        return False
