"""Writing CSV that is safe to open in a spreadsheet, and reading such cells back."""

import csv
import math
import re
from collections.abc import Iterable
from typing import Any, TextIO

_FORMULA = re.compile(r"[\t\r\n]|\s*[-+=@\uff0d\uff0b\uff1d\uff20]")
_PLAIN_NUMBER = re.compile(r"[-+]\d+(\.\d+)?")


def write_csv(file: TextIO, rows: Iterable[Iterable[Any]], line_end: str = "\n") -> None:
    """Text that a spreadsheet would run gains an apostrophe, and NaN is left blank."""
    csv.writer(file, lineterminator=line_end).writerows(map(_guarded, row) for row in rows)


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `write_csv` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _guarded(cell: Any) -> Any:
    if isinstance(cell, float) and not math.isfinite(cell):
        return None
    if not isinstance(cell, str):
        return cell
    text = f"'{cell}" if _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell) else cell
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text  # csv leaves a lone CR unquoted
