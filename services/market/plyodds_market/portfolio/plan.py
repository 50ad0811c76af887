"""Choosing the orders that add most to the expected log of wealth."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_market.portfolio.caps import caps_on
from plyodds_market.portfolio.lots import Leg, Lot, dearest, lots_of, possible_legs
from plyodds_market.portfolio.optimiser import Programme, marginal_utility, maximise
from plyodds_market.portfolio.problem import Problem
from plyodds_market.portfolio.ways import Ways, ways_of
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.sizing import Order, order_for

MOST_LEGS = 100  # the solver's time grows with the cube of their number
_LEAST_BANKROLL = 0.01  # as a part of it, whatever has been lost
_HEDGE = 1e-3  # how much more than its value a share must be worth, to be called one
STANDING_PART = 0.5  # of the least trade, down to which an order stays once it is advised


@dataclass(frozen=True)
class Plan:
    """Orders by contract, and the ways in which they and what is held can pay."""

    orders: dict[str, Order] = field(default_factory=dict)
    ways: Ways = field(default_factory=lambda: Ways(np.ones(1), {}))


def plan_orders(problem: Problem, settings: MarketSettings) -> Plan:
    """The best orders, of those that are large enough to be worth placing."""
    legs = list(possible_legs(problem.contracts, bool(problem.held), settings))
    held = [each for each in problem.contracts if each.name in problem.held]
    if not (values := {each.bet: each.p for each in (*held, *(leg.contract for leg in legs))}):
        return Plan()
    trader = _Trader(problem, ways_of(values, problem.joint), settings)
    books = lots_of(problem, [(leg, trader.dearest(leg)) for leg in legs], settings)
    books = [lots for lots in books if trader.order(lots, [lot.size for lot in lots])]
    books = sorted(books, key=trader.promise, reverse=True)[:MOST_LEGS]
    shares: list[Floats] = [np.zeros(len(lots)) for lots in books]
    while books:
        shares = trader.best_shares(books, shares)
        orders = [trader.order(*each) for each in zip(books, shares, strict=True)]
        kept = [at for at, order in enumerate(orders) if order]
        dropped = sum(shares[at].sum() for at, order in enumerate(orders) if not order)
        books, shares = [books[at] for at in kept], [shares[at] for at in kept]
        if dropped < 1:  # else the rest were sized with an order in mind that will not be placed
            names = (lots[0].leg.contract.name for lots in books)
            return Plan(dict(zip(names, filter(None, orders), strict=True)), trader.ways)
    return Plan({}, trader.ways)


class _Trader:
    """One who holds the positions, and grows the Kelly fraction of the bankroll: the purse."""

    def __init__(self, problem: Problem, ways: Ways, settings: MarketSettings) -> None:
        self.ways, self._problem, self._settings = ways, problem, settings
        # About their own means, so that an edge is the model's even where the weights fit ill.
        self._luck = {bet: paid - paid @ ways.weights for bet, paid in ways.pays.items()}
        held = [(c, problem.held[c.name]) for c in problem.contracts if c.name in problem.held]
        bankroll = settings.bankroll + sum(each.value(c.p) - each.cost for c, each in held)
        self._purse = settings.kelly_fraction * max(bankroll, _LEAST_BANKROLL * settings.bankroll)
        luck = sum((each.shares * self._luck[c.bet] for c, each in held), 0 * ways.weights)
        self._wealth = 1 + luck / self._purse
        self._need = ways.weights * marginal_utility(self._wealth)

    def dearest(self, leg: Leg) -> float:
        return dearest(leg, self._worth(leg), self._settings)

    def promise(self, lots: Sequence[Lot]) -> float:
        """About what the leg would gain if it were the only one."""
        leg, gain = lots[0].leg, self._worth(lots[0].leg) - lots[0].cost - lots[0].penalty
        wanted = self._purse * abs(gain) / max(leg.value * (1 - leg.value), 1e-4)
        return gain * min(wanted, sum(lot.size for lot in lots))

    def best_shares(self, books: Sequence[Sequence[Lot]], start: Sequence[Floats]) -> list[Floats]:
        lots, counts = [lot for each in books for lot in each], [len(each) for each in books]
        caps, room = caps_on(books, self._problem, self._settings)
        programme = Programme(
            weights=self.ways.weights,
            wealth=self._wealth,
            pays=np.array([self._pays(each[0].leg) for each in books]),
            legs=np.repeat(np.arange(len(books)), counts),
            costs=np.array([lot.cost for lot in lots]),
            sizes=np.array([lot.size for lot in lots]) / self._purse,
            penalties=np.array([lot.penalty for lot in lots]) * self._need.sum(),
            caps=caps,
            room=room / self._purse,
        )
        shares = maximise(programme, np.concatenate(start) / self._purse) * self._purse
        return np.split(shares, np.cumsum(counts)[:-1])

    def order(self, lots: Sequence[Lot], shares: Sequence[float] | Floats) -> Order | None:
        """None if the venue would refuse it, or it is worth cents."""
        leg, contract = lots[0].leg, lots[0].leg.contract
        count, worth = math.floor(100 * sum(shares) + 0.1) / 100, self._worth(leg)
        edge = leg.value - self.dearest(leg)
        order = order_for(leg.side, count, contract.p, edge, contract.ladders, contract.fee)
        if order is None or order.shares < contract.min_size:
            return None
        standing = self._problem.standing.get(contract.name)
        least = self._settings.min_trade
        least *= STANDING_PART if standing and standing.side == leg.side else 1
        if min(order.stake, order.shares * max(worth, leg.value) - order.stake) < least:
            return None
        return replace(order, hedge=bool(worth > leg.value + _HEDGE))

    def _pays(self, leg: Leg) -> Floats:
        return leg.value + self._luck[leg.contract.bet] * (1 if leg.side == "buy" else -1)

    def _worth(self, leg: Leg) -> float:
        """More than its value if it pays when what is held does not, and less if they go alike."""
        return float(self._pays(leg) @ self._need / self._need.sum())
