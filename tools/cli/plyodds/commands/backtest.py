"""Commands that score past forecasts against what happened."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds import options
from plyodds.console import progress
from plyodds.output import Format, print_records
from plyodds_common.settings import usable_cores


def tournament(
    events: Annotated[list[Path], Argument(metavar="EVENT...", help="Finished events.")],
    peers: Annotated[
        Path | None,
        Option(help="Others' forecasts. Default: a peer-forecasts.csv beside the event."),
    ] = None,
    runs: options.Runs = 20_000,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    ratings: options.Ratings = None,
    birth_years: options.BirthYears = None,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Forecast past events from before each round, with a model that never saw them."""
    from plyodds_common.ratings_model import shipped_ratings
    from plyodds_ingest.event import load_event
    from plyodds_lab import backtest_tournament as lab

    loaded = [load_event(path, ratings, birth_years) for path in events]
    rows = []
    with progress(
        "Forecasting", sum(e.required_tournament().rules.rounds for e in loaded)
    ) as advance:
        for event in loaded:
            beside = event.path.resolve().parent / "peer-forecasts.csv"
            others = lab.read_peers(peers or beside) if peers or beside.exists() else {}
            for row in lab.backtest(
                event, shipped_ratings(), others, runs, seed, threads or usable_cores()
            ):
                rows.append(row)
                advance(1)
    styles = dict.fromkeys(("p_winner", "coverage", "band_mass"), ".1%")
    styles |= {"mae": ".2f", "mae_top20": ".2f", "bias": "+.2f", "bias_top20": "+.2f"}
    print_records(lab.Checkpoint, rows, form, styles)


COMMANDS = (tournament,)
