"""What is to be gained by crossing the spread, and how much to stake on it.

Selling a share at the bid is buying its opposite at 1 − bid, so both sides share the sums.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from plyodds_market.model.contracts import Fee
from plyodds_market.model.order_book import Ladder
from plyodds_market.settings import MarketSettings

Side = Literal["buy", "sell"]
SIDES: tuple[Side, Side] = ("buy", "sell")

_DUST = 1e-9


@dataclass(frozen=True, slots=True)
class Exposure:
    """The profit that trades so far will bring if the contract pays, and if it does not."""

    if_paid: float = 0
    if_not: float = 0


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


_FLAT = Exposure()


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


def best_order(
    model: float,
    error: float,
    ladders: tuple[Ladder, Ladder],
    fee: Fee,
    min_size: float,
    settings: MarketSettings,
    held: Exposure = _FLAT,
) -> Order | None:
    """None unless an order that the venue would take gains, with the error set against us."""
    margin = settings.margin_errors * error
    sides: tuple[tuple[Side, float, Ladder, float, float], ...] = (
        ("buy", model - margin, ladders[1], held.if_paid, held.if_not),
        ("sell", 1 - model - margin, ladders[0], held.if_not, held.if_paid),
    )
    for side, chance, ladder, if_right, if_wrong in sides:
        if levels := list(_worth_taking(side, chance, ladder, fee)):
            order = _kelly(side, chance, levels, if_right, if_wrong, settings)
            return order if order.shares >= max(min_size, _DUST) else None
    return None


def _worth_taking(
    side: Side, chance: float, ladder: Ladder, fee: Fee
) -> Iterator[tuple[float, float, float]]:
    for price, size in ladder:
        each = cost(side, price, fee)
        if chance - each <= _DUST:
            return
        if each > 0:
            yield price, each, size


def _kelly(
    side: Side,
    chance: float,
    levels: list[tuple[float, float, float]],
    if_right: float,
    if_wrong: float,
    settings: MarketSettings,
) -> Order:
    """Go through the book until one more share adds nothing to the expected log of wealth."""
    purse = settings.kelly_fraction * settings.bankroll
    shares = stake = 0.0
    limit = levels[0][0]
    for price, each, size in levels:
        rich, poor = purse + if_right + shares - stake, purse + if_wrong - stake
        wanted = chance * poor / each - (1 - chance) * rich / (1 - each)
        taken = min(wanted, size, (settings.max_stake + if_wrong - stake) / each)
        if taken <= _DUST:
            break
        shares, stake, limit = shares + taken, stake + taken * each, price
    available = sum(size for _, _, size in levels)
    return Order(side, shares, limit, stake, available, moves_price=limit != levels[0][0])
