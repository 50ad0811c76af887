"""`plyodds doctor`: what this machine can do."""

from typing import Annotated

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
