"""Commands about the journal: export and prune."""

import io
import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.console import progress
from plyodds.cli.output import Format, print_rows, to_json, writing
from plyodds_common.errors import InputError
from plyodds_common.settings import load_settings
from plyodds_dashboard.journal.export import TOPICS, journal_messages, journal_rows, topic_named

log = logging.getLogger(__name__)


class ExportFormat(StrEnum):
    """A file format that `export` can write."""

    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"
    MESSAGES = "messages"


def export(
    topic: Annotated[str, Argument(help=f"One of {', '.join(TOPICS)}.")],
    data: options.Data = None,
    event: Annotated[str | None, Option(help="Only the event with this id.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Write a file; its ending sets the format.")
    ] = None,
    form: Annotated[
        ExportFormat | None, Option("--format", help="messages is each one whole, as JSON lines.")
    ] = None,
) -> None:
    """Print a topic's journal as flat rows, oldest first."""
    known = topic_named(topic)
    ending = output.suffix[1:].lower() if output else ""
    form = form or next((each for each in ExportFormat if each == ending), ExportFormat.TABLE)
    folder = data or load_settings().data
    columns, rows = journal_rows(folder, known, event)
    if form == ExportFormat.PARQUET:
        import polars as pl

        if output is None and sys.stdout.isatty():
            raise InputError("Parquet is not text: name a file with --output")
        frame = pl.DataFrame(list(rows), columns, orient="row", infer_schema_length=None)
        frame.write_parquet(packed := io.BytesIO())  # polars would hide why a write failed
        with writing(output) as file:
            file.buffer.write(packed.getbuffer())
        return
    with writing(output) as file:
        if form == ExportFormat.MESSAGES:
            file.writelines(
                to_json(message) + "\n" for message in journal_messages(folder, known, event)
            )
        else:
            print_rows(columns, rows, Format(form), file=file)


def prune(
    events: Annotated[list[str], Argument(metavar="EVENT...", help="Their ids.")],
    data: options.Data = None,
    archive: Annotated[
        Path | None, Option(help="Move them to a new folder, which `serve` and `export` read.")
    ] = None,
    discard: Annotated[bool, Option("--discard", help="Keep no copy.")] = False,
    shrink: Annotated[
        bool, Option("--shrink", help="Give the room back. Without it, new messages reuse it.")
    ] = False,
) -> None:
    """Take whole events out of the journal."""
    from plyodds_dashboard.journal import pruning

    if discard == bool(archive):
        raise InputError("give either --archive FOLDER, to keep them elsewhere, or --discard")
    with progress("Pruning"):
        count = pruning.prune(data or load_settings().data, events, archive, shrink)
    log.info("%s messages %s", f"{count:,}", f"are now in {archive}" if archive else "are gone")
