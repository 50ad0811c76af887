"""What a portfolio is chosen from: contracts with their values and books, and what is held."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from plyodds_common.contracts import Bet
from plyodds_common.messages import JointOutcomes
from plyodds_market.model.contracts import Fee
from plyodds_market.model.order_book import Ladder
from plyodds_market.signals.sizing import Order, Side


@dataclass(frozen=True, slots=True)
class Valued:
    """A listed contract, with its value and its book."""

    name: str
    bet: Bet
    p: float
    error: float
    ladders: tuple[Ladder, Ladder]  # bids and asks; empty if it is not to be traded
    fee: Fee
    min_size: float = 0
    players: tuple[str, ...] = ()  # the teams or players against whose caps it counts
    settled: bool = False


@dataclass(frozen=True, slots=True)
class Position:
    """What is held of one contract."""

    shares: float = 0  # below 0 for the opposite share
    cost: float = 0  # dollars

    def value(self, p: float) -> float:
        """If the contract pays `p`."""
        return self.shares * p + max(-self.shares, 0)

    def __add__(self, other: "Position") -> "Position":
        """A share and its opposite are a dollar."""
        shares = self.shares + other.shares
        pairs = (abs(self.shares) + abs(other.shares) - abs(shares)) / 2
        return Position(shares, self.cost + other.cost - pairs)

    @classmethod
    def bought(cls, side: Side, shares: float, stake: float) -> "Position":
        return cls(shares if side == "buy" else -shares, stake)


@dataclass(frozen=True)
class Problem:
    """All that the choice of orders rests on. `held` and `standing` go by contracts' names."""

    contracts: Sequence[Valued]
    joint: JointOutcomes | None = None
    held: Mapping[str, Position] = field(default_factory=dict)
    standing: Mapping[str, Order] = field(default_factory=dict)  # the last advice
