"""Printing rows: as a table for people, or as data."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple, fields
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from plyodds_common.errors import InputError

Row = Sequence[Any]

_ROWS_FOR_WIDTHS = 500


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


def print_rows(
    columns: Sequence[str],
    rows: Iterable[Row],
    form: Format,
    styles: Mapping[str, str] | None = None,
    file: TextIO | None = None,
) -> None:
    """Rows are streamed. `styles` gives format specs by column, for the table alone."""
    out = file or sys.stdout
    rows = iter(rows)
    rows = chain(list(islice(rows, 1)), rows)  # so that bad input fails before any heading
    if form == Format.CSV:
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(rows)
    elif form == Format.JSON:
        out.write("[")
        for number, row in enumerate(rows):
            out.write(f"{',' * (number > 0)}\n{json.dumps(dict(zip(columns, row, strict=True)))}")
        out.write("\n]\n")
    else:
        out.writelines(_table(columns, rows, [(styles or {}).get(c, ".4g") for c in columns]))


def print_records(
    kind: Any, records: Iterable[Any], form: Format, styles: Mapping[str, str] | None = None
) -> None:
    """For instances of the dataclass `kind`."""
    print_rows([each.name for each in fields(kind)], map(astuple, records), form, styles)


@contextmanager
def writing(path: Path | None) -> Iterator[TextIO]:
    """The file, or else stdout."""
    if path is None:
        yield sys.stdout
        return
    try:
        file = path.open("w", encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    with file:
        yield file


def _table(columns: Sequence[str], rows: Iterator[Row], styles: Sequence[str]) -> Iterator[str]:
    def cells(row: Row) -> list[str]:
        return [
            format(value, style)
            if isinstance(value, float)
            else ""
            if value is None
            else str(value)
            for value, style in zip(row, styles, strict=True)
        ]

    first = list(islice(rows, _ROWS_FOR_WIDTHS))
    widths = [max(map(len, column)) for column in zip(columns, *map(cells, first), strict=True)]
    text = [any(isinstance(row[at], str) for row in first) for at in range(len(columns))]
    for line in chain([columns, ["-" * w for w in widths]], map(cells, chain(first, rows))):
        padded = (
            c.ljust(w) if t else c.rjust(w) for c, w, t in zip(line, widths, text, strict=True)
        )
        yield "  ".join(padded).rstrip() + "\n"
