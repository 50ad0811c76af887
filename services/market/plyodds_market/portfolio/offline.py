"""Advice on one moment's books, with no feed to follow."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from plyodds_common.contracts import Bet
from plyodds_common.errors import InputError
from plyodds_common.messages import JointOutcomes, Portfolio, Stamp
from plyodds_market.model.state import VenueState
from plyodds_market.portfolio.adviser import Adviser
from plyodds_market.portfolio.plan import plan_orders
from plyodds_market.portfolio.positions import PositionLine
from plyodds_market.portfolio.prospects import Running
from plyodds_market.portfolio.report import portfolio_of
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.assess import SignalContext, assess, book_status, valued
from plyodds_market.signals.contract_matching import Outcome
from plyodds_market.signals.fair_values import FairValue


@dataclass(frozen=True)
class ModelValues:
    """What one simulation says of the listed bets."""

    values: Mapping[Bet, FairValue] = field(default_factory=dict)
    refused: Mapping[Bet, str] = field(default_factory=dict)  # the rest, with the reason
    joint: JointOutcomes | None = None
    running: Running = field(default_factory=dict)


def advise(
    venue: VenueState,
    outcomes: Collection[Outcome],
    model: ModelValues,
    positions: Sequence[PositionLine],
    stamp: Stamp,
    settings: MarketSettings,
) -> tuple[Portfolio, dict[str, str]]:
    """The portfolio, and by name, why any contract cannot be traded."""
    now, adviser, quoted, left_out = stamp["event_time"], Adviser(settings), [], {}
    for outcome in outcomes:
        status, bet = book_status(venue, outcome, now, None), outcome.target
        why = model.refused.get(bet, status.fault) if bet else outcome.why_unmatched
        if why:
            left_out[outcome.name] = why
        if bet and (fair := model.values.get(bet)):
            quoted.append((outcome, fair, status))
            adviser.consider(valued(outcome, fair, status), status.fault, now)
    if model.joint:
        adviser.take_joint(model.joint)
    adviser.take_positions(positions)
    adviser.resolve(outcomes)
    if adviser.trouble:
        raise InputError(adviser.trouble)
    problem = adviser.problem()
    adviser.adopt(problem, plan_orders(problem, settings))
    context, orders = SignalContext(stamp, now, None, None, 0), adviser.plan.orders
    signals = {
        each.name: assess(
            context, each, fair, status, orders.get(each.name), adviser.held.get(each.name)
        )
        for each, fair, status in quoted
    }
    return portfolio_of(context, adviser, signals, model.running, settings.bankroll), left_out
