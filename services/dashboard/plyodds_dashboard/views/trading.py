"""A trader's whole book: every contract's signal, and the portfolio that they add up to."""

from plyodds_common.messages import LAPSED, Portfolio, topics
from plyodds_common.messages.venues import BestPrice, SureProfit
from plyodds_dashboard.views.document import Document, heading
from plyodds_dashboard.views.event_state import EventState
from plyodds_dashboard.views.quotes import Quote, current_market, current_signals, quote


class Trading(Document):
    """What to trade now, what is held, and why any contract has no signal."""

    quotes: list[Quote]
    """Those with an order first, by expected profit; then the likeliest."""
    portfolio: Portfolio | None
    """Past its lease it comes withheld as `lapsed`, with no trades."""
    best: tuple[BestPrice, ...]
    """Of the bets that several venues list. Empty, as is `sure`, once the books are not current."""
    sure: tuple[SureProfit, ...]
    unmatched: dict[str, str]
    """Contracts that get no signal, and why."""


def trading(event_state: EventState) -> Trading:
    market = current_market(event_state)
    quotes = [quote(signal) for signal in current_signals(event_state)]
    quotes.sort(key=lambda each: (not each.actionable, -(each.expected_profit or 0), -each.model))
    why = market.why_unmatched if market else {}
    return Trading(
        **heading(event_state),
        quotes=quotes,
        portfolio=current_portfolio(event_state),
        best=market.best if market else (),
        sure=market.sure if market else (),
        unmatched={name: why.get(name, "") for name in (market.unmatched if market else ())},
    )


def current_portfolio(event_state: EventState) -> Portfolio | None:
    query = event_state.query
    stored = query.latest(topics.PORTFOLIOS, query.stream(topics.PORTFOLIOS, event_state.run))
    if stored is None:
        return None
    portfolio = query.index.renewed(stored)
    if portfolio.withheld or query.holds(portfolio):
        return portfolio
    return portfolio.model_copy(update={"withheld": LAPSED, "trades": ()})
