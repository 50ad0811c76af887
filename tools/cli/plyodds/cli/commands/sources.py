"""Commands about sources: init, repairs and history."""

import logging
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_rows, to_json, writing
from plyodds_common.errors import InputError
from plyodds_common.runtime.processes import WorkerPool
from plyodds_common.settings import usable_cores

log = logging.getLogger(__name__)

Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d", "%Y-%m-%dT%H:%M"], help="In UTC.")]
_USUAL_HISTORY = timedelta(days=15)


def init(
    addresses: Annotated[
        list[str],
        Argument(metavar="ADDRESS...", help="Of Lichess, Chess-Results and the venues."),
    ],
    output: options.Output = Path("event.toml"),
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
    preset: options.Preset = None,
) -> None:
    """Write an event file for `plyodds live`, and list the names that could not be matched."""
    from plyodds.tasks.init_event import draft_event, event_text

    if output.exists() and not force:
        raise InputError(f"{output} exists; choose another with --output, or add --force")
    draft = draft_event(addresses, preset)
    with writing(output) as file:
        file.write(event_text(draft))
    for each in draft.unmatched:
        log.warning("%s's %r matches nothing; see [aliases]", each.source, each.name)
    for listing, doubt in draft.doubts.items():
        log.warning("%s is not matched: %s", listing, doubt)
    log.info("Wrote %s", output)


def repairs(pgns: options.Pgns, form: options.FormatOption = Format.TABLE) -> None:
    """Read PGN files, and count the games that need each kind of repair."""
    from plyodds_ingest.games.repairs import count_repairs
    from plyodds_lab.data.games import pgn_files

    files, total, games = pgn_files(pgns), Counter[str](), 0
    with (
        progress("Reading files", len(files)) as advance,
        WorkerPool(min(usable_cores(), len(files))) as pool,
    ):
        for read, counts in pool.map(count_repairs, files):
            games, total = games + read, total + counts
            advance(1)
    log.info("Read %s games in %s files", f"{games:,}", f"{len(files):,}")
    print_rows(["repair", "games"], total.most_common(), form)


def history(
    addresses: Annotated[
        list[str], Argument(metavar="ADDRESS...", help="Polymarket or Kalshi events.")
    ],
    output: options.Output = Path("history.jsonl"),
    start: Day = None,
    end: Day = None,
) -> None:
    """Download past prices, by the minute, as a file for --books. Default: the last 15 days."""
    from plyodds_market.venues.lookup import download_history

    until = end.replace(tzinfo=UTC) if end else datetime.now(UTC)
    since = start.replace(tzinfo=UTC) if start else until - _USUAL_HISTORY
    if since >= until:
        raise InputError("--start must come before --end")
    with progress("Downloading contracts") as advance:
        messages = download_history(addresses, since, until, advance)
    with writing(output) as file:
        file.writelines(to_json(message) + "\n" for message in messages)
    log.info("Wrote %s", output)
