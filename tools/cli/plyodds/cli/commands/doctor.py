"""Commands about this machine: doctor and compile."""

from typing import Annotated, get_args

from typer import Exit, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_rows
from plyodds_common.settings import load_settings


def doctor(
    offline: Annotated[bool, Option("--offline", help="Ask nothing of the live sources.")] = False,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Check the engines, tiers, rules and live sources. Exits with 1 if anything is wrong."""
    from plyodds.tasks.doctor import check_machine
    from plyodds_ingest import doctor as ingest
    from plyodds_market.venues import doctor as market

    with progress("Checking"):
        findings = check_machine(load_settings())
        if not offline:
            findings += [*ingest.check_sources(), *market.check_sources()]
    rows = [(each.subject, "ok" if each.ok else "problem", each.detail) for each in findings]
    print_rows(["subject", "state", "detail"], rows, form)
    if not all(each.ok for each in findings):
        raise Exit(1)


def compile_simulator() -> None:
    """Compile the simulator for every format now, and not at each one's first use."""
    from plyodds_common.ratings.model import shipped_ratings
    from plyodds_common.tournament.model import Rules
    from plyodds_common.tournament.stages import Stage, StageKind
    from plyodds_simulator.live.jobs import warm_up

    staged = (Rules(format="round-robin", stages=(Stage(kind=k),)) for k in get_args(StageKind))
    with progress("Compiling", len(formats := [Rules(), *staged])) as advance:
        for rules in formats:
            warm_up(shipped_ratings().model, rules)
            advance(1)
