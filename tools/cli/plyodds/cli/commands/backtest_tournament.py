"""The command `backtest tournament`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records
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
    preset: options.Preset = None,
) -> None:
    """Forecast past events from before each round, with a model that never saw them."""
    from plyodds_common.ratings.model import shipped_ratings
    from plyodds_ingest.event.loader import load_event
    from plyodds_lab.backtest import tournament as lab

    loaded = [load_event(path, ratings, birth_years, preset=preset) for path in events]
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
