"""Fitting the rates at which people convert and hold endings."""

from pathlib import Path

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.extras import lab_extra
from plyodds.cli.output import Format, print_records, writing
from plyodds_common.settings import load_settings


def train_endings(
    pgns: options.Pgns,
    output: options.Output = Path("endings.json"),
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fit how often endings are converted and held, and print that beside what happened."""
    from plyodds_lab.data.games import pgn_files
    from plyodds_pricer.endings.tablebase import Tablebase

    with lab_extra():
        from plyodds_lab.training import endings as lab

    tablebase, files = Tablebase.of(load_settings()), pgn_files(pgns)
    plies: list[lab.EndingPly] = []
    with progress("Reading endings", len(files)) as advance:
        for path in files:
            plies += lab.ending_plies(path, tablebase)
            advance(1)
    rates = lab.fit_rates(plies)
    with writing(output) as file:
        file.write(rates.model_dump_json(indent=1) + "\n")
    print_records(lab.FamilyScore, lab.score_families(rates, plies), form)
