"""Paper trading, with every doubt settled against us.

An order crosses the spread and pays the fee. It meets the book as it is after the latency, and
gets no more than is then on offer within its limit. What it takes is gone while that level lasts.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord, ModelView, Offer
from plyodds_lab.evaluation.measures import resampled_ratios
from plyodds_market.model.order_book import Ladder
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.sizing import Exposure, Order, Side, best_order, cost

_SMALLEST_STAKE = 1  # dollars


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
    settled: bool  # or else it is valued at what the last book would give for it
    reason: str
    origin: str


@dataclass(frozen=True)
class BookedTrade:
    """A trade and what came of it."""

    trade: Trade
    contest: str
    stake: float
    closed_at: float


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
    drawdown: float  # of profit as it is settled
    origin: str


def paper_trades(
    record: MarketRecord, settings: MarketSettings, latency: float, late: float
) -> list[BookedTrade]:
    booked = (
        b for c in record.contracts for b in _Trader(record, c, settings).trades(latency, late)
    )
    return sorted(booked, key=lambda each: each.trade.time)


def profit_curve(booked: Sequence[BookedTrade]) -> tuple[list[float], list[float]]:
    """When trades were settled, and the profit so far."""
    by_time: dict[float, float] = {}
    for each in sorted(booked, key=lambda each: each.closed_at):
        by_time[each.closed_at] = by_time.get(each.closed_at, 0) + each.trade.profit
    return list(by_time), np.cumsum(list(by_time.values())).tolist()


def account(booked: Sequence[BookedTrade], late: int, origin: str, seed: int) -> Account:
    curve = np.array([0, *profit_curve(booked)[1]])
    names, index = np.unique([each.contest for each in booked], return_inverse=True)
    low = high = None
    if len(names) > 1:
        profits = np.bincount(index, [each.trade.profit for each in booked]).astype(float)
        means = resampled_ratios(names, profits, np.ones(len(names)), seed)
        low, high = (len(names) * np.quantile(means, [0.025, 0.975])).tolist()
    return Account(
        late_seconds=late,
        trades=len(booked),
        open_trades=sum(not each.trade.settled for each in booked),
        staked=math.fsum(each.stake for each in booked),
        fees=math.fsum(each.trade.fee for each in booked),
        profit=float(curve[-1]),
        low=low,
        high=high,
        drawdown=float((np.maximum.accumulate(curve) - curve).max()),
        origin=origin,
    )


class _Trader:
    """Of one contract, with one order under way at a time."""

    def __init__(
        self, record: MarketRecord, contract: ContractRecord, settings: MarketSettings
    ) -> None:
        self._record, self._contract, self._settings = record, contract, settings
        self._held = Exposure()
        self._taken: tuple[dict[float, float], dict[float, float]] = {}, {}  # from bids, from asks

    def trades(self, latency: float, late: float) -> Iterator[BookedTrade]:
        contract, free_at = self._contract, -math.inf
        news = {*(time + late for time in contract.views.times), *contract.offers.times}
        for time in sorted(t for t in news if t < (contract.decided_at or math.inf)):
            view, offer = contract.views.at(time - late), contract.offers.at(time)
            if not (time >= free_at and view and offer and self._record.covers(time)):
                continue
            order = best_order(
                *(view.p, view.se, self._left(offer), offer.fee, offer.min_size),
                *(self._settings, self._held),
            )
            if order and order.stake >= _SMALLEST_STAKE:
                free_at = time + latency + offer.order_delay
                if offer.assumed:  # a past price may be a minute old; the next says if it held
                    free_at = contract.offers.next_time(free_at) or math.inf
                if free_at < math.inf and (booked := self._fill(order, view, free_at)):
                    yield booked

    def _left(self, offer: Offer) -> tuple[Ladder, Ladder]:
        sides = []
        for ladder, taken in zip(offer.ladders, self._taken, strict=True):
            for price in taken.keys() - {price for price, _ in ladder}:
                del taken[price]
            sides.append(
                [(p, size - taken.get(p, 0)) for p, size in ladder if size > taken.get(p, 0)]
            )
        return sides[0], sides[1]

    def _fill(self, order: Order, view: ModelView, time: float) -> BookedTrade | None:
        offer, buying = self._contract.offers.at(time), order.side == "buy"
        if offer is None or not self._record.covers(time):
            return None
        shares = paid = stake = 0.0
        for price, size in self._left(offer)[buying]:
            if (price <= order.limit if buying else price >= order.limit) and shares < order.shares:
                filled = min(size, order.shares - shares)
                self._taken[buying][price] = self._taken[buying].get(price, 0) + filled
                shares, paid = shares + filled, paid + filled * price
                stake += filled * cost(order.side, price, offer.fee)
        if not shares:
            return None
        held = self._held
        self._held = Exposure(
            held.if_paid + shares * buying - stake, held.if_not + shares * (not buying) - stake
        )
        return self._booked(order.side, view, time, shares, paid / shares, stake)

    def _booked(
        self, side: Side, view: ModelView, time: float, shares: float, price: float, stake: float
    ) -> BookedTrade:
        contract, buying = self._contract, side == "buy"
        value = contract.payout
        if value is None:
            last = next(offer for offer in reversed(contract.offers.values) if offer)
            value = last.ladders[not buying][0][0]
        trade = Trade(
            time=datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds"),
            outcome=contract.name,
            side=side,
            shares=shares,
            price=price,
            fee=stake - shares * (price if buying else 1 - price),
            model=view.p,
            profit=shares * (value if buying else 1 - value) - stake,
            settled=contract.payout is not None,
            reason=f"Model {view.p:.1%} against {price:.1%}. {view.cause}".strip(),
            origin=self._record.origin,
        )
        return BookedTrade(
            trade, contract.contest, stake, contract.decided_at or contract.offers.times[-1]
        )
