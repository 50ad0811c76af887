"""Setting the model's word on one contract beside its book."""

from dataclasses import dataclass
from datetime import datetime

from plyodds_common.messages import Book, Level, Signal, Stamp
from plyodds_market.model.order_book import OrderBook
from plyodds_market.model.state import VenueState
from plyodds_market.portfolio.problem import Position, Valued
from plyodds_market.signals.contract_matching import Outcome
from plyodds_market.signals.fair_values import FairValue
from plyodds_market.signals.sizing import Order, edge

_LONGEST_BETWEEN_PAST_PRICES = 600  # seconds
_WORTH_SAYING = 0.00005  # a change in the model


@dataclass(frozen=True, slots=True)
class SignalContext:
    """What all signals of one instant share."""

    stamp: Stamp
    valid_until: datetime
    doubt: str | None
    feed_age: float | None
    delay: float


def book_fault(book: OrderBook | None, now: datetime, max_age: float | None) -> str | None:
    """With no `max_age`, as in a recording, silence means that nothing has changed."""
    if book is None:
        return "no_book"
    max_age = _LONGEST_BETWEEN_PAST_PRICES if book.assumed else max_age
    if not book.in_sync or (max_age and _age(book.confirmed_at, now) > max_age):
        return "stale_book"
    bids, asks = book.ladders
    if not bids or not asks:
        return "one_sided_book" if bids or asks else "empty_book"
    return "crossed_book" if bids[0][0] >= asks[0][0] else None


def book_message(
    stamp: Stamp, outcome: Outcome, book: OrderBook, fault: str | None, depth: int
) -> Book:
    bids, asks = (
        tuple(Level(price=price, size=side[price]) for price in sorted(side, reverse=down)[:depth])
        for side, down in ((book.bids, True), (book.asks, False))
    )
    return Book(
        **stamp,
        outcome=outcome.name,
        asset=outcome.contract.asset,
        bids=bids,
        asks=asks,
        received_at=book.changed_at,
        fault=fault,
        tick=book.tick,
        fee_rate=outcome.fee.rate,
        fee_exponent=outcome.fee.exponent,
        min_size=outcome.contract.min_size,
        order_delay=outcome.contract.order_delay,
        assumed=book.assumed,
        venue=outcome.listing.venue,
        fee_rounding=outcome.fee.rounding,
    )


@dataclass(frozen=True, slots=True)
class BookStatus:
    """The market's word on one contract."""

    book: OrderBook | None
    fault: str | None
    payout: float | None


def book_status(
    venue: VenueState, outcome: Outcome, now: datetime, max_age: float | None
) -> BookStatus:
    asset = outcome.contract.asset
    book, payout = venue.books.get(asset), venue.payouts.get(asset)
    if payout is not None or not outcome.contract.open:
        return BookStatus(book, "closed" if payout is None else "resolved", payout)
    return BookStatus(book, book_fault(book, now, max_age), None)


def why_withheld(context: SignalContext, fair: FairValue, status: BookStatus) -> str | None:
    return context.doubt or fair.doubt or status.fault


def valued(outcome: Outcome, fair: FairValue, status: BookStatus) -> Valued:
    """The contract as the portfolio sees it."""
    assert outcome.target
    payout = fair.payout if status.payout is None else status.payout
    return Valued(
        name=outcome.name,
        bet=outcome.target,
        p=fair.p if payout is None else payout,
        error=fair.se,
        ladders=status.book.ladders if status.book else ([], []),
        fee=outcome.fee,
        min_size=outcome.contract.min_size,
        players=fair.players,
        settled=payout is not None,
    )


def assess(
    context: SignalContext,
    outcome: Outcome,
    fair: FairValue,
    status: BookStatus,
    order: Order | None,
    held: Position | None,
) -> Signal:
    now, book, fee = context.stamp["event_time"], status.book, outcome.fee
    bid, ask = (side[0][0] if side else None for side in book.ladders) if book else (None, None)
    withheld = why_withheld(context, fair, status)
    mid = gap = buy_edge = sell_edge = profit = None
    if book and not status.fault and bid is not None and ask is not None:
        mid = round((bid + ask) / 2, 8)
        if not withheld:
            gap = fair.p - mid
            buy_edge, sell_edge = edge("buy", fair.p, ask, fee), edge("sell", fair.p, bid, fee)
    position = held
    if order:
        bought = Position.bought(order.side, order.shares, order.stake)
        position, profit = bought + (held or Position()), bought.value(fair.p) - bought.cost
    bet = outcome.target
    return Signal(
        **context.stamp,
        outcome=outcome.name,
        market=outcome.listing.slug,
        asset=outcome.contract.asset,
        game=bet.game if bet else None,
        result=bet.result if bet else None,
        venue=outcome.listing.venue,
        bet=str(bet or ""),
        state=fair.state,
        model=fair.p,
        model_se=fair.se,
        anchor=fair.anchor,
        ply=fair.ply,
        payout=fair.payout if status.payout is None else status.payout,
        bid=bid,
        ask=ask,
        mid=mid,
        gap=gap,
        gap_points=None if gap is None else round(100 * gap, 4),
        withheld=withheld,
        valid_until=None if withheld else context.valid_until,
        fee_rate=fee.rate,
        buy_edge=buy_edge,
        sell_edge=sell_edge,
        actionable=order.side if order else None,
        size=round(order.available, 2) if order else None,
        stake=round(order.stake, 2) if order else None,
        shares=round(order.shares, 2) if order else None,
        limit=order.limit if order else None,
        moves_price=order.moves_price if order else False,
        hedge=order.hedge if order else False,
        expected_profit=None if profit is None else round(profit, 2),
        at_risk=round(max(position.cost, 0), 2) if position and not withheld else None,
        held=round(held.shares, 2) if held else 0,
        players=fair.players,
        delay_seconds=context.delay,
        book_time=book.changed_at if book else None,
        book_age=_age(book.confirmed_at, now) if book else None,
        model_age=_age(fair.known_at, now),
        feed_age=context.feed_age,
    )


def withdrawn(signal: Signal, stamp: Stamp, reason: str) -> Signal:
    """The last word on a contract that is no longer listed, matched or priced."""
    kept = signal.model_dump(
        include={"outcome", "market", "asset", "game", "result", "payout", "venue", "bet"}
    )
    return Signal(
        **stamp,
        **kept,
        state=signal.state,
        model=signal.model,
        model_se=signal.model_se,
        bid=None,
        ask=None,
        mid=None,
        gap=None,
        book_time=None,
        withheld=reason,
        delay_seconds=signal.delay_seconds,
    ).withheld_for(reason)


def model_moved(before: Signal, after: Signal) -> bool:
    certain = after.model in (0, 1) and after.model != before.model
    return certain or abs(after.model - before.model) >= _WORTH_SAYING


def is_news(before: Signal, after: Signal) -> bool:
    """Time passing is not."""
    return model_moved(before, after) or _essentials(before) != _essentials(after)


def what_changed(before: Signal | None, after: Signal, model_cause: str | None) -> str:
    if before is None:
        return "The first signal"
    parts = []
    if after.withheld != before.withheld:
        reason = (after.withheld or before.withheld or "").replace("_", " ")
        parts.append(f"withheld: {reason}" if after.withheld else f"no longer withheld ({reason})")
    if model_cause:
        parts.append(f"model {100 * (after.model - before.model):+.1f} points: {model_cause}")
    for name, old, new in (("bid", before.bid, after.bid), ("ask", before.ask, after.ask)):
        if old != new and old is not None and new is not None:
            parts.append(f"{name} {old:g} to {new:g}")
    if (before.held, before.at_risk) != (after.held, after.at_risk) and not parts:
        parts.append("the portfolio changed")
    text = "; ".join(parts) or ("the depth changed" if before.size != after.size else "an update")
    return text[0].upper() + text[1:]


def _essentials(signal: Signal) -> tuple[object, ...]:
    return (
        *(signal.bid, signal.ask, signal.withheld, signal.state, signal.payout, signal.ply),
        *(signal.asset, signal.game, signal.result, signal.bet),
        *(signal.actionable, signal.size, signal.limit, signal.fee_rate, signal.delay_seconds),
        *(signal.shares, signal.stake, signal.held, signal.at_risk, signal.hedge),
    )


def _age(then: datetime, now: datetime) -> float:
    return max((now - then).total_seconds(), 0)
