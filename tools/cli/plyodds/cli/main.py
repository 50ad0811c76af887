"""The `plyodds` command."""

import contextlib
import io
import os
import sys
import threading
from importlib.metadata import version
from typing import Annotated

# Our matrices are small, and BLAS's own threads would only take cores from the engines.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import typer

from plyodds.cli.commands import (
    backtest,
    doctor,
    elo,
    engines,
    export,
    games,
    lab,
    running,
    sources,
    tournament,
)
from plyodds.cli.console import log, show_log
from plyodds_common.errors import PlyoddsError
from plyodds_common.settings import load_settings

_BAD_INPUT = 2


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


app = _group("Live chess prices, Olympiad title odds, and how they compare with the market.")
for command in (
    *(*running.COMMANDS, sources.init, export.export),
    *(games.price, games.volatility, sources.repairs, sources.history),
    *(tournament.standings, tournament.pair, tournament.simulate, tournament.check, elo.elo),
    *(lab.train, lab.train_full, lab.train_ratings, lab.evaluate),
    *(engines.net, engines.watch, doctor.doctor),
):
    app.command()(command)
backtests = _group("Score past forecasts against what happened.")
for kind in backtest.COMMANDS:
    backtests.command()(kind)
app.add_typer(backtests, name="backtest")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"plyodds {version('plyodds')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print it.")
    ] = False,
) -> None:
    show_log(as_json=load_settings().log_format == "json")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    show_log()
    try:
        app()
    except PlyoddsError as error:
        log.error("%s", error)
        _leave(_BAD_INPUT)
    except SystemExit as stop:
        _leave(stop.code if isinstance(stop.code, int) else 0)


def _leave(code: int) -> None:
    """All is closed by now, but Python would wait for a simulation that is still running."""
    if any(thread.name.startswith("simulator") for thread in threading.enumerate()):
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os._exit(code)
    sys.exit(code)
