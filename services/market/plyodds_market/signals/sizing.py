"""What is to be gained by crossing the spread, and what an order for so many shares costs.

Selling a share at the bid is buying its opposite at 1 − bid, so both sides share the sums.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from plyodds_market.model.contracts import Fee
from plyodds_market.model.order_book import Ladder

Side = Literal["buy", "sell"]
SIDES: tuple[Side, Side] = ("buy", "sell")

_DUST = 1e-9


@dataclass(frozen=True, slots=True)
class Order:
    """What to trade of one contract."""

    side: Side
    shares: float
    limit: float
    stake: float  # dollars, with fees
    available: float  # shares in the book at prices that leave an edge
    moves_price: bool
    least_edge: float = 0  # that each share must have; a hedge may do with less than none
    hedge: bool = False


def cost(side: Side, price: float, fee: Fee) -> float:
    """Of a share that pays 1 if this side proves right."""
    return (price if side == "buy" else 1 - price) + fee.per_share(price)


def chance(side: Side, model: float) -> float:
    return model if side == "buy" else 1 - model


def edge(side: Side, model: float, price: float, fee: Fee) -> float:
    return chance(side, model) - cost(side, price, fee)


def offers(
    side: Side, ladders: tuple[Ladder, Ladder], fee: Fee, most: float
) -> Iterator[tuple[float, float, float]]:
    """The price, cost and size of each level that costs less than `most`, best first."""
    for price, size in ladders[side == "buy"]:
        each = cost(side, price, fee)
        if most - each <= _DUST:
            return
        if each > 0:
            yield price, each, size


def order_for(
    side: Side,
    shares: float,
    model: float,
    least_edge: float,
    ladders: tuple[Ladder, Ladder],
    fee: Fee,
) -> Order | None:
    """So many shares, or as many as are on offer with that edge. None if that is none."""
    fills, available = [], 0.0
    for price, _, size in offers(side, ladders, fee, chance(side, model) - least_edge):
        if shares - available > _DUST:
            fills.append((price, min(size, shares - available)))
        available += size
    if not fills:
        return None
    stake, limit = fee.outlay(fills, side == "buy"), fills[-1][0]
    return Order(side, min(shares, available), limit, stake, available, len(fills) > 1, least_edge)
