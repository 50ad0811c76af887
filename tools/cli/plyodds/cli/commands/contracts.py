"""Commands about contracts: fair and portfolio."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records, print_rows

log = logging.getLogger(__name__)

_CONTRACTS = (
    "win:NAME, topN:NAME, placeN:NAME, last:NAME, 'ahead:NAME>NAME', pointsN:NAME, playoff, "
    "score:7.5-6.5, reachN:NAME, 'match:NAME>NAME' or 'game:NAME>NAME', with = for a draw."
)
_Pins = Annotated[
    list[str] | None, Option("--pin", help="Suppose a result, as for simulate; repeatable.")
]


class View(StrEnum):
    """A table that `portfolio --show` can print."""

    ORDERS = "orders"
    PROSPECTS = "prospects"
    HOLDINGS = "holdings"
    EXPOSURE = "exposure"
    BOARDS = "boards"


def fair(
    event: options.EventPath,
    contracts: Annotated[list[str], Argument(metavar="CONTRACT...", help=_CONTRACTS)],
    after_round: options.AfterRound = None,
    runs: options.Runs = 50_000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    pins: _Pins = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """The odds of each contract, from one set of runs."""
    from plyodds.tasks import contracts as task

    with progress("Simulating", runs) as advance:
        given = after_round, runs, seed, threads, pins or (), ratings, birth_years, preset
        rows = task.fair(task.Sampling(event, *given, advance), contracts)
    print_records(task.ContractOdds, rows, form, {"p": ".2%", "p_se": ".2%"})


def portfolio(
    event: options.EventPath,
    books: Annotated[Path, Option(help="Order books, of which each contract's last counts.")],
    positions: Annotated[Path | None, Option(help="A table of the shares held.")] = None,
    after_round: options.AfterRound = None,
    bankroll: Annotated[float | None, Option(help="Dollars. Default: PLYODDS_BANKROLL.")] = None,
    kelly_fraction: Annotated[float | None, Option(help="Default: PLYODDS_KELLY_FRACTION.")] = None,
    show: Annotated[View, Option(help="Which table to print.")] = View.ORDERS,
    runs: options.Runs = 50_000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
    preset: options.Preset = None,
) -> None:
    """The orders that best add to what is held, given the last books in a file."""
    from plyodds.cli.portfolio_tables import VIEWS
    from plyodds.tasks import portfolio as task
    from plyodds.tasks.contracts import Sampling

    with progress("Simulating", runs) as advance:
        given = after_round, runs, seed, threads, (), ratings, birth_years, preset
        sampling = Sampling(event, *given, advance)
        found = task.portfolio(sampling, books, positions, bankroll, kelly_fraction)
    columns, rows = VIEWS[show](found)
    styles = dict.fromkeys(columns, ".2f") | {"limit": "g", "p_loss": ".1%"}
    print_rows(list(columns), rows, form, styles)
    if not found.trades:
        log.info("No order is worth placing")
    if found.trades or found.holdings:
        total = found.advised
        log.info(
            "In all, $%.2f of $%.0f staked: expected profit %+.2f, spread %.2f, worst case %+.2f",
            *(total.cost, found.bankroll, total.expected_profit, total.spread, total.worst_case),
        )
