"""The command `train-players`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_records, writing


def train_players(
    pgns: options.Pgns,
    output: options.Output = Path("players.json"),
    results: Annotated[
        list[Path] | None, Option(help="A table of results without moves; repeatable.")
    ] = None,
    test: Annotated[list[Path] | None, Option(help="Later games, only to score.")] = None,
    birth_years: options.BirthYears = None,
    seed: options.Seed = 0,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fit individuals' form, ages and draws, and print what each is worth in years not seen."""
    from plyodds_common.ratings.model import shipped_ratings
    from plyodds_lab.data.games import pgn_files
    from plyodds_lab.training.ratings.players.findings import Finding, findings
    from plyodds_lab.training.ratings.players.history import read_history
    from plyodds_lab.training.ratings.players.train import fit_players

    ratings, tables = shipped_ratings().model, results or []
    files, test_files = pgn_files(pgns), pgn_files(test or [])
    with progress("Reading results", len(files) + len(tables) + len(test_files)) as advance:
        events = read_history(files, tables, birth_years, advance)
        later = read_history(test_files, [], birth_years, advance)
    with progress("Fitting", len({event.year for event in events}) + 1) as advance:
        fitted = fit_players(events, ratings, advance)
    with writing(output) as file:
        file.write(fitted.model_dump_json() + "\n")
    styles = dict.fromkeys(("value", "low", "high"), "+.4f")
    print_records(Finding, findings(fitted, ratings, events, later, seed), form, styles)
