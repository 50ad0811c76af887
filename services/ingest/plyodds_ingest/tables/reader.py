"""Reading a table as a person or a spreadsheet saved it."""

import csv
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from plyodds_common.chess.names import fold
from plyodds_common.errors import InputError
from plyodds_common.files import read_lines

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_BLANKS = {"", "-", "?", "na", "n/a", "#n/a", "null", "none", "nan"}


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: dict[str, str]

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {cause}")

    def text(self, column: str) -> str | None:
        return self.cells.get(column) or None

    def required_text(self, column: str) -> str:
        if text := self.text(column):
            return text
        raise self.error(f"{column} is blank")

    def number(self, column: str) -> float | None:
        text = self.cells.get(column, "").lstrip("'")
        if text.lower() in _BLANKS:
            return None
        plain = re.sub(r"\s*(½|1/2)$", ".5", text).replace(",", ".")
        if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?", plain):
            raise self.error(f"{column} is {text!r}, which is not a number")
        return float(plain)

    def whole(self, column: str) -> int | None:
        text = self.cells.get(column, "")
        if re.fullmatch(r"[1-9]\d{0,2}([,. '\u2019]\d{3})+", text):  # grouped in thousands
            return int(re.sub(r"\D", "", text))
        value = self.number(column)
        if value is not None and (value < 0 or not value.is_integer()):
            raise self.error(f"{column} is {text!r}, which is not a whole number")
        return None if value is None else int(value)

    def required_whole(self, column: str) -> int:
        value = self.whole(column)
        if value is None:
            raise self.error(f"{column} is blank")
        return value


def read_table(path: Path, required: Collection[str]) -> list[Row]:
    """The rows under the first line that names every required column."""
    lines = list(read_lines(path))
    start, delimiter, header = _find_header(path, lines, required)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=delimiter != "\t")
    rows = []
    try:
        for cells in reader:
            cells = [" ".join(cell.split()) for cell in cells]
            row = Row(path, start + 1 + reader.line_num, dict(zip(header, cells, strict=False)))
            if any(cells[len(header) :]):
                raise row.error(f"{len(cells)} cells under {len(header)} column names")
            if any(cells) and not cells[0].startswith("#") and _column_names(cells) != header:
                rows.append(row)
    except csv.Error as error:
        raise InputError(f"{path}, line {start + 1 + reader.line_num}: {error}") from error
    return rows


def _find_header(
    path: Path, lines: Sequence[str], required: Collection[str]
) -> tuple[int, str, list[str]]:
    if not any(line.strip() for line in lines):
        raise InputError(f"{path} is empty")
    missing = list(required)
    for number, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=False))
            header = _column_names(cells)
            missing = min(missing, [name for name in required if name not in header], key=len)
            if not missing:
                return number, delimiter, header
    raise InputError(f"{path} has no column named {', '.join(missing)}")


def _column_names(cells: Sequence[str]) -> list[str]:
    return [fold(cell).replace(" ", "_") for cell in cells]
