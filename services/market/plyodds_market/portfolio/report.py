"""The portfolio as a message: what the signals advise, taken together."""

from collections.abc import Mapping

from plyodds_common.messages import Holding, Portfolio, Signal, Trade
from plyodds_market.portfolio import prospects
from plyodds_market.portfolio.adviser import Adviser
from plyodds_market.portfolio.problem import Position
from plyodds_market.signals.assess import SignalContext

BAD_POSITIONS = "bad_positions"


def portfolio_of(
    context: SignalContext,
    adviser: Adviser,
    signals: Mapping[str, Signal],
    running: prospects.Running,
    bankroll: float,
) -> Portfolio:
    ways, contracts = adviser.plan.ways, adviser.contracts
    sized = all(name in contracts and contracts[name].bet in ways.pays for name in adviser.held)
    withheld = context.doubt or (BAD_POSITIONS if adviser.trouble else None)
    if withheld or not sized:
        return Portfolio(
            **context.stamp,
            bankroll=bankroll,
            withheld=withheld or "stale_model",
            problem=adviser.trouble,
        )
    trades = [_trade(each) for each in signals.values() if each.actionable]
    trades.sort(key=lambda trade: -trade.stake)
    filled = dict(adviser.held)
    for trade in trades:
        bought = Position.bought(trade.side, trade.shares, trade.stake)
        filled[trade.outcome] = filled.get(trade.outcome, Position()) + bought
    held, advised = ([(contracts[n], p) for n, p in own.items()] for own in (adviser.held, filled))
    return Portfolio(
        **context.stamp,
        valid_until=context.valid_until,
        bankroll=bankroll,
        trades=tuple(trades),
        holdings=tuple(_holding(signals[each.name], each.p, position) for each, position in held),
        held=prospects.prospects(held, ways),
        advised=prospects.prospects(advised, ways),
        exposure=prospects.exposure(advised),
        boards=prospects.boards(advised, running, adviser.joint),
        doubts={
            each.name: why
            for each, _ in held
            if (why := signals[each.name].withheld)
            if not each.settled
        },
    )


def _trade(signal: Signal) -> Trade:
    return Trade.model_validate(dict(signal) | {"side": signal.actionable})


def _holding(signal: Signal, p: float, position: Position) -> Holding:
    price = signal.mid if signal.payout is None else signal.payout
    return Holding(
        venue=signal.venue,
        outcome=signal.outcome,
        bet=signal.bet,
        shares=round(position.shares, 2),
        cost=round(position.cost, 2),
        value=round(position.value(p), 2),
        market_value=None if price is None else round(position.value(price), 2),
    )
