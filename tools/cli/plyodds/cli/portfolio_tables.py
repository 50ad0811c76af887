"""A portfolio as the tables that `portfolio --show` prints."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from plyodds_common.messages import Portfolio
from plyodds_common.messages.portfolio import QUANTILES

Table = tuple[dict[str, type], list[Sequence[Any]]]  # columns with their types, and rows

_FIGURES = ("cost", "value", "expected_profit", "spread", "worst_case", "best_case", "p_loss")


def _orders(portfolio: Portfolio) -> Table:
    return _table(portfolio.trades, "venue outcome side", "shares limit stake")


def _holdings(portfolio: Portfolio) -> Table:
    return _table(portfolio.holdings, "venue outcome bet", "shares cost value market_value")


def _boards(portfolio: Portfolio) -> Table:
    return _table(portfolio.boards, "game white black", "if_white if_draw if_black")


def _exposure(portfolio: Portfolio) -> Table:
    return {"team": str, "stake": float}, list(portfolio.exposure.items())


def _prospects(portfolio: Portfolio) -> Table:
    figures = [*_FIGURES, *(f"q{100 * each:g}" for each in QUANTILES)]
    rows: list[Sequence[Any]] = [
        [name, *(getattr(own, f) for f in _FIGURES), *(own.quantiles or [0.0] * len(QUANTILES))]
        for name, own in (("held", portfolio.held), ("advised", portfolio.advised))
    ]
    return {"positions": str} | dict.fromkeys(figures, float), rows


def _table(records: Iterable[object], words: str, numbers: str) -> Table:
    columns: dict[str, type] = dict.fromkeys(words.split(), str)
    columns |= dict.fromkeys(numbers.split(), float)
    return columns, [[getattr(each, name) for name in columns] for each in records]


VIEWS: dict[str, Callable[[Portfolio], Table]] = {
    "orders": _orders,
    "prospects": _prospects,
    "holdings": _holdings,
    "exposure": _exposure,
    "boards": _boards,
}
