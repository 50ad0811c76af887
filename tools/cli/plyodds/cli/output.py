"""Printing rows: as a table for people, or as data."""

import errno
import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, fields
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from plyodds_common.csv_cells import write_csv
from plyodds_common.errors import InputError

Row = Sequence[Any]

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

_ROWS_FOR_WIDTHS = 500
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Format(StrEnum):
    """A way of printing rows."""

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
        write_csv(out, chain([columns], rows))
    elif form == Format.JSON:
        out.write("[")
        for number, row in enumerate(rows):
            out.write(f"{',' * (number > 0)}\n{to_json(dict(zip(columns, row, strict=True)))}")
        out.write("\n]\n")
    else:
        out.writelines(_table(columns, rows, [(styles or {}).get(c, ".4g") for c in columns]))


def print_records(
    kind: Any, records: Iterable[Any], form: Format, styles: Mapping[str, str] | None = None
) -> None:
    """For instances of the dataclass `kind`."""
    print_rows([each.name for each in fields(kind)], map(astuple, records), form, styles)


def to_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they are null."""
    return json.dumps(_finite(value), allow_nan=False)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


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
    try:
        with file:
            yield file
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        if path.is_file() and not path.is_symlink():
            with suppress(OSError):
                path.unlink()  # or a part of it would pass for the whole
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def _table(columns: Sequence[str], rows: Iterator[Row], styles: Sequence[str]) -> Iterator[str]:
    def cells(row: Row) -> list[str]:
        return [_shown(value, style) for value, style in zip(row, styles, strict=True)]

    first = list(islice(rows, _ROWS_FOR_WIDTHS))
    widths = [max(map(len, column)) for column in zip(columns, *map(cells, first), strict=True)]
    text = [any(isinstance(row[at], str) for row in first) for at in range(len(columns))]
    for line in chain([columns, ["-" * w for w in widths]], map(cells, chain(first, rows))):
        padded = (
            c.ljust(w) if t else c.rjust(w) for c, w, t in zip(line, widths, text, strict=True)
        )
        yield "  ".join(padded).rstrip() + "\n"


def _shown(value: Any, style: str) -> str:
    """A name must not be able to move the terminal's cursor."""
    if isinstance(value, float):
        return format(value, style) if not math.isnan(value) else ""
    return "" if value is None else _CONTROL.sub(" ", str(value))
