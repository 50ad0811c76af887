"""The command `backtest market`."""

import logging
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records
from plyodds_common.errors import InputError
from plyodds_common.settings import load_settings

if TYPE_CHECKING:
    from plyodds_lab.backtest.market.record import MarketRecord

log = logging.getLogger(__name__)


class Table(StrEnum):
    """A table that `backtest market` can print."""

    SCORES = "scores"
    PROFIT = "profit"
    TRADES = "trades"
    SIGNALS = "signals"
    CONTRACTS = "contracts"
    MOVES = "moves"


_DOLLARS = "staked stake fees fee profit marked_profit settled_profit open_profit drawdown"
_CHANGES = "minus_market clv edge move move_1m move_5m move_30m low high"
_STYLES = {
    **dict.fromkeys([*_DOLLARS.split(), "shares", "held"], ",.2f"),
    **dict.fromkeys(_CHANGES.split(), "+.4f"),
    **dict.fromkeys(("better_in", "our_way", "against"), ".0%"),
}


def market(
    played: Annotated[
        Path | None,
        Argument(metavar="[EVENT|PGN]", help="Replay this first. Default: the journal in --data."),
    ] = None,
    books: options.Books = None,
    number: options.RoundNumber = None,
    tables: options.Tables = None,
    data: options.Data = None,
    event: Annotated[str | None, Option(help="Its id, if the journal has several.")] = None,
    latency: Annotated[float, Option(min=0, help="Seconds for an order to arrive.")] = 1,
    show: Annotated[Table | None, Option(help="Default: all, or scores as csv or json.")] = None,
    chart: Annotated[Path | None, Option(help="Also draw the profit, as PNG or SVG.")] = None,
    seed: options.Seed = 0,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """Score our prices against the market's, and trade on paper, knowing only what was known."""
    from plyodds.cli.extras import lab_extra
    from plyodds_lab.backtest.market import accounts, moves, paper, scores
    from plyodds_market.settings import market_settings

    if chart:
        with lab_extra():
            from plyodds_lab.evaluation.charts import plot_profit
    settings, record = (
        market_settings(),
        _record(played, books, number, tables, data, event, preset),
    )
    if record.origin == "synthetic":
        log.warning("SYNTHETIC: these books are generated, and show nothing about a real market")
    if any(offer and offer.assumed for c in record.contracts for offer in c.offers.values):
        log.warning("Past prices have no spread or depth, so these are assumed")

    @cache
    def ledger(late: int) -> accounts.Ledger:
        with progress(f"Trading on paper, {late} s late", 100) as advance:
            fills = paper.paper_fills(record, settings, latency, late, advance)
        return accounts.Ledger(fills, record.origin)

    found: dict[Table, tuple[type, Callable[[], Iterable[object]]]] = {
        Table.SCORES: (scores.ForecasterScore, lambda: scores.scores(record, seed)),
        Table.PROFIT: (
            accounts.Account,
            lambda: [ledger(late).account(late, seed) for late in scores.LATENESS],
        ),
        Table.TRADES: (accounts.Trade, lambda: ledger(0).trades()),
        Table.SIGNALS: (moves.SignalMove, lambda: moves.signal_moves(record)),
        Table.CONTRACTS: (accounts.ContractAccount, lambda: ledger(0).contracts()),
        Table.MOVES: (moves.MeanMove, lambda: moves.mean_moves(record, seed)),
    }
    shown = [show] if show else list(Table) if form == Format.TABLE else [Table.SCORES]
    for place, table in enumerate(shown):
        kind, rows = found[table]
        in_dollars = dict.fromkeys(("low", "high"), ",.2f") if table == Table.PROFIT else {}
        print(end="\n" * (place > 0))
        print_records(kind, rows(), form, _STYLES | in_dollars)
    if chart:
        plot_profit(chart, record.origin, {late: ledger(late).curve() for late in scores.LATENESS})


def _record(
    played: Path | None,
    books: Path | None,
    number: int | None,
    tables: int | None,
    data: Path | None,
    event: str | None,
    preset: str | None,
) -> "MarketRecord":
    from plyodds.runtime.embedded import run_embedded
    from plyodds.runtime.sources import past_round
    from plyodds_lab.backtest.market.journal import read_market_record

    settings = load_settings()
    if played is None:
        if books:
            raise InputError("--books needs an EVENT or PGN whose games they are set beside")
        return read_market_record(data or settings.data, event)
    plan = past_round(played, number, None, tables, None, None, preset)
    if not (books or plan.file.books):
        raise InputError("give the market's prices with --books; `plyodds history` downloads them")
    with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
        folder = data or Path(scratch)
        run_embedded(plan, books, settings.model_copy(update={"data": folder}), False, None)
        return read_market_record(folder, plan.event)
