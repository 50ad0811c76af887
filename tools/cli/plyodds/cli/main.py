"""The `plyodds` command."""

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
    added_events,
    backtest_market,
    backtest_tournament,
    contracts,
    doctor,
    elo,
    endings,
    engines,
    export,
    games,
    lab,
    running,
    sources,
    tournament,
    train_players,
)
from plyodds.cli.console import log, show_log
from plyodds.cli.output import NO_ROOM
from plyodds_common.errors import PlyoddsError
from plyodds_common.settings import load_settings

_BAD_INPUT, _PIPE_CLOSED, _INTERRUPTED = 2, 1, 130


def _group(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


app = _group("Live chess prices, title odds, and how they compare with the market.")
for command in (
    *(*running.COMMANDS, sources.init, export.export, export.prune),
    *(games.price, games.quote, games.volatility, sources.repairs, sources.history),
    *(tournament.standings, tournament.pair, tournament.simulate, tournament.check, elo.elo),
    *(contracts.fair, contracts.portfolio),
    *(lab.train, lab.train_full, lab.train_ratings, train_players.train_players),
    *(endings.train_endings, lab.evaluate),
    *(engines.net, engines.watch, doctor.doctor),
):
    app.command()(command)
app.command("compile")(doctor.compile_simulator)
backtests = _group("Score past forecasts against what happened.")
for kind in (backtest_tournament.tournament, backtest_market.market):
    backtests.command()(kind)
app.add_typer(backtests, name="backtest")
events = _group("Add events to a running deployment, and remove them.")
events.command()(added_events.add)
events.command()(added_events.remove)
events.command("list")(added_events.list_events)
app.add_typer(events, name="event")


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
        code = _run()
    except PlyoddsError as error:
        log.error("%s", error)
        code = _BAD_INPUT
    except BrokenPipeError:  # as after `| head`
        code = _PIPE_CLOSED
    except BaseException as error:
        if _interrupted(error):
            code = _INTERRUPTED
        elif isinstance(error, OSError) and error.errno in NO_ROOM:
            log.error("cannot write %s: %s", error.filename or "the output", error.strerror)
            code = _BAD_INPUT
        else:
            raise
    if code == _INTERRUPTED:
        log.info("Interrupted")
    _leave(code)


def _run() -> int:
    try:
        app()
    except SystemExit as stop:
        if stop.code and isinstance(stop.code, int):
            return stop.code
    sys.stdout.flush()
    return 0


def _interrupted(error: BaseException | None) -> bool:
    """A library that is being imported turns Ctrl-C into an error of its own."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _leave(code: int) -> None:
    """All is closed by now, but Python would wait for a simulation that is still running."""
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and print a traceback
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if any(thread.name.startswith("simulator") for thread in threading.enumerate()):
        os._exit(code)
    sys.exit(code)
