"""What paper trades came to: each one, each contract, and all of them over time."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from plyodds_lab.backtest.market.paper import Fill
from plyodds_lab.backtest.market.record import written
from plyodds_lab.evaluation.measures import resampled_ratios
from plyodds_market.portfolio.problem import Position
from plyodds_market.signals.sizing import Side


@dataclass(frozen=True)
class Trade:
    """A paper order, as it was filled."""

    time: str
    outcome: str
    side: Side
    shares: float
    price: float  # the mean, before the fee
    fee: float
    model: float
    profit: float
    settled: bool  # or else it is valued as its contract is marked
    reason: str
    origin: str
    venue: str
    stake: float
    clv: float | None  # closing-line value: what a share gained by the close, after the fee


@dataclass(frozen=True)
class ContractAccount:
    """The sums of one contract's trades."""

    outcome: str
    venue: str
    bet: str
    trades: int
    held: float  # shares at the end; below 0 for the opposite share
    staked: float
    fees: float
    marked_profit: float  # at what the last book before the result would give
    settled_profit: float | None
    profit: float  # settled if it is, and else marked
    clv: float | None  # the mean of its shares'
    origin: str


@dataclass(frozen=True)
class Account:
    """The sums of a set of paper trades."""

    late_seconds: int
    trades: int
    open_trades: int
    staked: float
    fees: float
    profit: float
    low: float | None  # 95%, resampling the games that were traded
    high: float | None
    drawdown: float  # the deepest fall from a peak of profit, with what is open marked to market
    origin: str
    settled_profit: float
    open_profit: float
    clv: float | None


class Ledger:
    """A set of fills, valued."""

    def __init__(self, fills: Sequence[Fill], origin: str) -> None:
        self._fills, self._origin = fills, origin
        by_contract = defaultdict(list)
        for fill in fills:
            by_contract[fill.contract.name].append(fill)
        self._holdings = {name: _Holding(own) for name, own in by_contract.items()}

    def trades(self) -> Iterator[Trade]:
        for fill in self._fills:
            contract, view = fill.contract, fill.view
            against = f"{'A hedge. ' * fill.hedge}Model {view.p:.1%} against {fill.price:.1%}."
            yield Trade(
                *(written(fill.time), contract.name, fill.side, fill.shares, fill.price, fill.fee),
                model=view.p,
                profit=self._profit(fill),
                settled=contract.payout is not None,
                reason=f"{against} {view.cause}".strip(),
                origin=self._origin,
                venue=contract.venue,
                stake=fill.stake,
                clv=_closing_line_value([fill]),
            )

    def contracts(self) -> Iterator[ContractAccount]:
        """The most profitable first."""
        for holding in sorted(self._holdings.values(), key=lambda h: -h.profit(math.inf)):
            contract, fills, last = holding.contract, holding.fills, holding.positions[-1]
            profit = holding.profit(math.inf)
            yield ContractAccount(
                *(contract.name, contract.venue, str(contract.bet), len(fills), last.shares),
                staked=math.fsum(fill.stake for fill in fills),
                fees=math.fsum(fill.fee for fill in fills),
                marked_profit=last.value(holding.last_mark) - last.cost,
                settled_profit=None if contract.payout is None else profit,
                profit=profit,
                clv=_closing_line_value(fills),
                origin=self._origin,
            )

    def curve(self) -> tuple[list[float], list[float]]:
        """The times at which the profit changed, and what it then was."""
        changes: defaultdict[float, float] = defaultdict(float)
        for holding in self._holdings.values():
            before = 0.0
            for time in holding.times():
                profit = holding.profit(time)
                changes[time], before = changes[time] + profit - before, profit
        times = sorted(changes)
        return times, list(accumulate(changes[time] for time in times))

    def account(self, late: int, seed: int) -> Account:
        fills, profits = self._fills, [self._profit(fill) for fill in self._fills]
        is_open = np.array([fill.contract.payout is None for fill in fills], bool)
        curve = np.array([0, *self.curve()[1]])
        names, index = np.unique([fill.contract.contest for fill in fills], return_inverse=True)
        low = high = None
        if len(names) > 1:
            sums = np.bincount(index, profits).astype(float)
            means = resampled_ratios(names, sums, np.ones(len(names)), seed)
            low, high = (len(names) * np.quantile(means, [0.025, 0.975])).tolist()
        return Account(
            late_seconds=late,
            trades=len(fills),
            open_trades=int(is_open.sum()),
            staked=math.fsum(fill.stake for fill in fills),
            fees=math.fsum(fill.fee for fill in fills),
            profit=math.fsum(profits),
            low=low,
            high=high,
            drawdown=float((np.maximum.accumulate(curve) - curve).max()),
            origin=self._origin,
            settled_profit=math.fsum(np.compress(~is_open, profits)),
            open_profit=math.fsum(np.compress(is_open, profits)),
            clv=_closing_line_value(fills),
        )

    def _profit(self, fill: Fill) -> float:
        price = self._holdings[fill.contract.name].price(math.inf)
        return fill.position.value(price) - fill.stake


class _Holding:
    """What was held of one contract, from its first fill on."""

    def __init__(self, fills: Sequence[Fill]) -> None:
        self.contract, self.fills = fills[0].contract, fills
        self.positions = list(accumulate(fill.position for fill in fills))
        self._filled_at = [fill.time for fill in fills]

    @property
    def last_mark(self) -> float:
        just_before = math.nextafter(self.contract.decided_at or math.inf, 0)
        return self._mark(max(just_before, self._filled_at[-1]))

    def times(self) -> list[float]:
        changes = (*self._filled_at, *self.contract.offers.times, self.contract.decided_at or 0)
        return sorted({time for time in changes if time >= self._filled_at[0]})

    def price(self, time: float) -> float:
        return (self.contract.payout or 0) if self.contract.is_decided(time) else self._mark(time)

    def profit(self, time: float) -> float:
        position = self._position(time)
        return position.value(self.price(time)) - position.cost

    def _position(self, time: float) -> Position:
        return self.positions[bisect_right(self._filled_at, time) - 1]

    def _mark(self, time: float) -> float:
        """The best price at which what is held could be given up."""
        offer = self.contract.offers.last_known(time)
        assert offer  # it was filled at one
        return offer.bid if self._position(time).shares >= 0 else offer.ask


def _closing_line_value(fills: Sequence[Fill]) -> float | None:
    lines = ((fill, fill.contract.closing_line(fill.time)) for fill in fills)
    closed = [(fill, line) for fill, line in lines if line is not None]
    gain = math.fsum(fill.position.value(line) - fill.stake for fill, line in closed)
    return gain / math.fsum(fill.shares for fill, _ in closed) if closed else None
