"""Cutting the books into lots: runs of shares that all cost, and count for, the same."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from plyodds_common.contracts import Bet
from plyodds_market.portfolio.problem import Problem, Valued
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.sizing import SIDES, Side, chance, offers

_DEAREST_HEDGE = 1.1  # times its value
_STICKINESS = 1  # errors by which an edge must change before the standing order does
_LEAST_STICKINESS = 0.002
_TIE_BREAK = 1e-5  # so that one bet at one price on two venues is bought at the first


@dataclass(frozen=True, slots=True)
class Leg:
    """One side of one contract."""

    contract: Valued
    side: Side

    @property
    def value(self) -> float:
        return chance(self.side, self.contract.p)


@dataclass(frozen=True, slots=True)
class Lot:
    """Shares of one leg at one price."""

    leg: Leg
    price: float
    cost: float  # of each, with the fee
    size: float
    penalty: float  # what each must gain to be worth buying
    closes: bool  # it undoes what is held, and so counts against no cap


def possible_legs(
    contracts: Iterable[Valued], hedging: bool, settings: MarketSettings
) -> Iterator[Leg]:
    """Those that have an edge past the error or, with something to hedge, are cheap enough to."""
    for leg in (Leg(contract, side) for contract in contracts for side in SIDES):
        most = dearest(leg, math.inf if hedging else 0, settings)
        if next(offers(leg.side, leg.contract.ladders, leg.contract.fee, most), None):
            yield leg


def dearest(leg: Leg, worth: float, settings: MarketSettings) -> float:
    """The most to pay for a share that, beside what is held, is `worth` so much."""
    margin = settings.margin_errors * leg.contract.error
    return max(leg.value - margin, min(worth - margin, leg.value * _DEAREST_HEDGE))


def lots_of(
    problem: Problem, legs: list[tuple[Leg, float]], settings: MarketSettings
) -> list[list[Lot]]:
    """For each leg, given the most to pay for it. The cheapest legs of a bet close it first."""
    long: defaultdict[Bet, float] = defaultdict(float)
    for contract in problem.contracts:
        if position := problem.held.get(contract.name):
            long[contract.bet] += position.shares
    books = [
        (leg, book)
        for leg, most in legs
        if (book := [*offers(leg.side, leg.contract.ladders, leg.contract.fee, most)])
    ]
    advised = {_subject(each.bet) for each in problem.contracts if each.name in problem.standing}
    found = []
    listings: defaultdict[tuple[Bet, Side], int] = defaultdict(int)
    for leg, book in sorted(books, key=lambda each: each[1][0][1]):
        bet, sign = leg.contract.bet, 1 if leg.side == "buy" else -1
        closing = min(max(-sign * long[bet], 0), sum(size for _, _, size in book))
        long[bet] += sign * closing
        penalty = settings.margin_errors * leg.contract.error + _TIE_BREAK * listings[bet, leg.side]
        listings[bet, leg.side] += 1
        order = problem.standing.get(leg.contract.name)
        standing = order.shares if order and order.side == leg.side else 0
        sticky = max(_STICKINESS * leg.contract.error, _LEAST_STICKINESS)
        penalties = (penalty - sticky, penalty + sticky * (_subject(bet) in advised))
        found.append([*_cut(leg, book, penalties, closing, standing, settings.max_stake)])
    return found


def _subject(bet: Bet) -> Bet | str:
    """Listings with one subject can stand in for each other."""
    return bet.game or bet


def _cut(
    leg: Leg,
    book: list[tuple[float, float, float]],
    penalties: tuple[float, float],
    closing: float,
    standing: float,
    max_stake: float,
) -> Iterator[Lot]:
    """The standing order's shares bear the first penalty and others the second, so it stays put."""
    start = staked = 0.0
    for price, cost, size in book:
        cuts = sorted(
            {start, start + size, *(n for n in (closing, standing) if 0 < n - start < size)}
        )
        for first, last in pairwise(cuts):
            if staked >= max_stake:
                return
            closes, penalty = last <= closing, penalties[last > standing]
            shares = last - first if closes else min(last - first, max_stake / cost)
            yield Lot(leg, price, cost, shares, penalty, closes)
            staked += shares * cost * (not closes)
        start += size
