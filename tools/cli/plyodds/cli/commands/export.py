"""Reading the journal back."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plyodds.cli import options
from plyodds.cli.output import Format, print_rows, to_json, writing
from plyodds_common.errors import InputError
from plyodds_common.settings import load_settings
from plyodds_dashboard.journal.export import TOPICS, journal_messages, journal_rows, topic_named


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
