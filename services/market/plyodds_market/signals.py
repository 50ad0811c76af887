"""Setting the model's odds beside a book."""

from collections.abc import Iterable
from dataclasses import dataclass

from plyodds_common.events import Forecast, Signal, Stamp, TeamOdds
from plyodds_common.names import fold
from plyodds_market.books import OrderBook

_FEWEST_EFFECTIVE_RUNS = 500


@dataclass(frozen=True)
class Matched:
    odds: dict[str, TeamOdds]  # by outcome
    unmatched: list[str]


def match_outcomes(outcomes: Iterable[str], forecast: Forecast) -> Matched:
    """By whole name only: India is not India 2, and a contract is never guessed."""
    by_name = {fold(odds.team): odds for odds in forecast.teams}
    names = sorted(set(outcomes))
    odds = {name: by_name[fold(name)] for name in names if fold(name) in by_name}
    return Matched(odds, [name for name in names if name not in odds])


def assess(
    stamp: Stamp, outcome: str, odds: TeamOdds, forecast: Forecast, book: OrderBook | None
) -> Signal:
    bid = max(book.bids, default=None) if book else None
    ask = min(book.asks, default=None) if book else None
    mid = withheld = None
    if book is None:
        withheld = "no_book"
    elif bid is None or ask is None:
        withheld = "one_sided_book"
    elif bid >= ask:
        withheld = "crossed_book"
    else:
        mid = float((bid + ask) / 2)
        if forecast.effective_runs < _FEWEST_EFFECTIVE_RUNS:
            withheld = "few_effective_runs"
    return Signal(
        **stamp,
        outcome=outcome,
        state=forecast.state,
        model=odds.p_win,
        model_se=odds.p_win_se,
        bid=None if bid is None else float(bid),
        ask=None if ask is None else float(ask),
        mid=mid,
        gap=None if withheld or mid is None else odds.p_win - mid,
        withheld=withheld,
        book_time=book.changed_at if book else None,
    )
