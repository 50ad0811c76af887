"""The command `backtest market`."""

import logging
import sys
import tempfile
from collections.abc import Iterable
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from plyodds.cli import options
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
    from plyodds_lab.backtest.market import paper, scores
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
    booked = {late: paper.paper_trades(record, settings, latency, late) for late in scores.LATENESS}
    accounts = (paper.account(own, late, record.origin, seed) for late, own in booked.items())
    found: dict[Table, tuple[type, Iterable[object]]] = {
        Table.SCORES: (scores.ForecasterScore, scores.scores(record, seed)),
        Table.PROFIT: (paper.Account, accounts),
        Table.TRADES: (paper.Trade, (each.trade for each in booked[0])),
    }
    shown = [show] if show else list(Table) if form == Format.TABLE else [Table.SCORES]
    dollars = dict.fromkeys(("staked", "fees", "fee", "profit", "drawdown", "shares"), ",.2f")
    for place, table in enumerate(shown):
        print(end="\n" * (place > 0))
        interval = dict.fromkeys(("low", "high"), ",.2f" if table == Table.PROFIT else "+.4f")
        styles = dollars | interval | {"better_in": ".0%", "minus_market": "+.4f"}
        print_records(*found[table], form, styles)
    if chart:
        plot_profit(chart, record.origin, {n: paper.profit_curve(b) for n, b in booked.items()})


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
    from plyodds_lab.backtest.market.record import read_market_record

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
