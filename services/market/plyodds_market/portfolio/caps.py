"""The limits on what is staked: on one side of one bet, on one team or player, and in all."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_market.portfolio.lots import Leg, Lot
from plyodds_market.portfolio.problem import Problem
from plyodds_market.settings import MarketSettings

_Cap = tuple[object, float]  # what it is on, and its dollars


def caps_on(
    legs: Sequence[Sequence[Lot]], problem: Problem, settings: MarketSettings
) -> tuple[Floats, Floats]:
    """The dollars of each cap that a share uses [cap, lot], and the dollars left under each."""
    costs = np.array([lot.cost * (not lot.closes) for lots in legs for lot in lots])
    uses: defaultdict[_Cap, Floats] = defaultdict(lambda: np.zeros(len(costs)))
    used: defaultdict[_Cap, float] = defaultdict(float)
    start = 0
    for lots in legs:
        own, start = slice(start, start + len(lots)), start + len(lots)
        for cap in _caps(lots[0].leg, settings):
            uses[cap][own] = costs[own]
            used[cap] += lots[0].leg.contract.fee.rounding
    for contract in problem.contracts:
        if (position := problem.held.get(contract.name)) and not contract.settled:
            for cap in _caps(Leg(contract, "buy" if position.shares > 0 else "sell"), settings):
                used[cap] += max(position.cost, 0) * (position.shares != 0)
    return np.array([*uses.values()]), np.array([max(cap[1] - used[cap], 0) for cap in uses])


def _caps(leg: Leg, settings: MarketSettings) -> list[_Cap]:
    each = settings.max_player_share * settings.bankroll
    return [
        ((leg.contract.bet, leg.side), settings.max_stake),
        *((player, each) for player in leg.contract.players),
        (None, settings.max_total_share * settings.bankroll),
    ]
