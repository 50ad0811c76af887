"""Orders that together cannot lose, through the books' depth and after fees.

One linear programme looks for payouts that keep every limit of logic, and that no level of any
book undercuts. Where there are none, the programme's multipliers are the shares to take.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components

from plyodds_common.messages.venues import SureOrder, SureProfit
from plyodds_market.model.order_book import Ladder
from plyodds_market.signals.bet_logic import Limit
from plyodds_market.signals.contract_matching import Outcome
from plyodds_market.signals.sizing import Side, cost

_DEPTH = 10  # levels
_LEAST_EDGE = 1e-4  # a share; it keeps out trades that only break even
_LEAST_PROFIT = 0.01  # dollars
_ATTEMPTS = 4  # each leaves out the orders that were too small for their venue


@dataclass(frozen=True)
class Offered:
    """A contract whose book can be traded on."""

    outcome: Outcome
    ladders: tuple[Ladder, Ladder]  # bids and asks


@dataclass(frozen=True)
class _Level:
    outcome: Outcome
    side: Side
    price: float
    size: float


class SureProfits:
    """A search among contracts whose payouts keep `limits`. `paid` are those already settled."""

    def __init__(self, limits: Sequence[Limit], paid: Mapping[str, float]) -> None:
        self._columns: dict[Hashable, int] = {}
        entries = [
            (row, self._columns.setdefault(key, len(self._columns)), multiple)
            for row, limit in enumerate(limits)
            for key, multiple in limit.terms.items()
        ]
        rows, columns, multiples = zip(*entries, strict=True) if entries else ((), (), ())
        shape = len(limits), len(self._columns)
        self._limits = sparse.csr_array((multiples, (rows, columns)), shape, dtype=float)
        self._most = np.array([limit.most for limit in limits], float)
        known: dict[Hashable, float] = dict(paid.items())
        self._bounds = [(known.get(key, 0), known.get(key, 1)) for key in self._columns]
        links = abs(self._limits)
        self._groups = connected_components(links.T @ links)[1]

    def among(self, offers: Iterable[Offered]) -> list[SureProfit]:
        """One for each group of contracts that bear on one another, the most profitable first."""
        offers = [each for each in offers if each.outcome.name in self._columns]
        # The best levels alone show whether there is anything, and there seldom is.
        groups = {self._group(level.outcome) for level, _ in self._fills(_levels(offers, 1))}
        found = (
            self._within(_levels((o for o in offers if self._group(o.outcome) == group), _DEPTH))
            for group in sorted(groups)
        )
        return sorted(filter(None, found), key=lambda each: -each.profit)

    def _within(self, levels: Collection[_Level]) -> SureProfit | None:
        for _ in range(_ATTEMPTS):
            orders = list(_orders(self._fills(levels)))
            least = {each.outcome.name: each.outcome.contract.min_size for each in levels}
            if small := {(o.outcome, o.side) for o in orders if o.shares < least[o.outcome]}:
                levels = [each for each in levels if (each.outcome.name, each.side) not in small]
                continue
            stake = math.fsum(order.stake for order in orders)
            profit = math.floor(round(100 * (self._least_payout(orders) - stake), 6)) / 100
            if profit >= _LEAST_PROFIT:
                return SureProfit(orders=tuple(orders), stake=round(stake, 2), profit=profit)
            break
        return None

    def _fills(self, levels: Collection[_Level]) -> list[tuple[_Level, float]]:
        if not levels:
            return []
        count, selling = len(levels), np.array([level.side == "sell" for level in levels])
        places = range(count), [self._columns[level.outcome.name] for level in levels]
        pays = sparse.csr_array((1.0 - 2 * selling, places), (count, len(self._columns)))
        costs = np.array([cost(each.side, each.price, each.outcome.fee) for each in levels])
        solved = _minimum(
            [0] * len(self._columns) + [level.size for level in levels],
            sparse.block_array([[pays, -sparse.eye_array(count)], [self._limits, None]]),
            np.concatenate([costs + _LEAST_EDGE - selling, self._most]),
            self._bounds + [(0, None)] * count,
        )
        shares = np.floor(np.round(-100 * solved.ineqlin.marginals, 4)) / 100 if solved else ()
        return [(level, float(n)) for level, n in zip(levels, shares, strict=False) if n > 0]

    def _least_payout(self, orders: Sequence[SureOrder]) -> float:
        held = np.zeros(len(self._columns))
        for order in orders:
            held[self._columns[order.outcome]] += order.shares * (-1) ** (order.side == "sell")
        solved = _minimum(held, self._limits, self._most, self._bounds)
        return (
            float(solved.fun + sum(o.shares for o in orders if o.side == "sell")) if solved else 0
        )

    def _group(self, outcome: Outcome) -> int:
        return int(self._groups[self._columns[outcome.name]])


def _minimum(objective: Any, limits: Any, most: Any, bounds: Any) -> Any:
    """None if a venue has settled a contract in a way that our logic rules out."""
    solved = linprog(objective, limits, most, bounds=bounds, method="highs-ds")
    return solved if solved.success else None


def _levels(offers: Iterable[Offered], depth: int) -> list[_Level]:
    sides: tuple[Side, Side] = "sell", "buy"
    return [
        _Level(offer.outcome, side, price, size)
        for offer in offers
        for side, ladder in zip(sides, offer.ladders, strict=True)
        for price, size in ladder[:depth]
    ]


def _orders(fills: Iterable[tuple[_Level, float]]) -> Iterator[SureOrder]:
    by_order = defaultdict(list)
    for level, shares in fills:
        by_order[level.outcome.name, level.side].append((level, shares))
    for (name, side), own in by_order.items():
        worst = own[-1][0]
        stake = worst.outcome.fee.outlay(((each.price, n) for each, n in own), side == "buy")
        yield SureOrder(
            venue=worst.outcome.listing.venue,
            outcome=name,
            bet=str(worst.outcome.target),
            side=side,
            shares=round(sum(shares for _, shares in own), 2),
            limit=worst.price,
            stake=round(stake, 4),
        )
