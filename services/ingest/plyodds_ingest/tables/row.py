"""One row of a table, whose cells are read by the names of their columns."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from plyodds_common.csv_cells import unguarded
from plyodds_common.errors import InputError
from plyodds_common.tournament.notation import read_number, read_whole
from plyodds_ingest.tables.header import Header

T = TypeVar("T")

SPREADSHEET_ERROR = re.compile(r"#[^\W\d][\w/¡¿]*[!?]|#[¡¿]\S+|#{3,}|Err:\d{3}")
_NOT_AVAILABLE = ("#N/A", "#NV", "#N/D", "#N/B")  # a look-up that found nothing
_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_QUOTED = 60


def clean_cell(cell: str) -> str:
    """Without stray spaces, invisible characters, or the marks that keep a cell as text."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _COLOUR_CODE.sub("", cell).translate(_INVISIBLE))
    text = " ".join(cell.split())
    if text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        return text[2:-1].strip()
    return unguarded(text)


@dataclass(frozen=True, slots=True)
class Row:
    """A row of cells. A column that the table lacks reads as blank."""

    source: str  # its file, and its sheet if it has one
    line: int
    cells: Sequence[str]
    header: Header

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def text(self, column: str) -> str | None:
        places = self.header.places(column)
        found = {self.cells[at] for at in places if at < len(self.cells)} - {"", *_NOT_AVAILABLE}
        if len(found) > 1:
            raise self.error(f"two columns are named {_usual(column)}, and they differ")
        text = found.pop() if found else None
        if text and SPREADSHEET_ERROR.fullmatch(text):
            raise self.error(
                f"{_usual(column)} is {text!r}, a spreadsheet's error in place of a value"
            )
        return text

    def read(self, column: str, reader: Callable[[str], T]) -> T:
        """The cell by one of `notation`'s readers."""
        text = self.text(column) or ""
        try:
            return reader(text)
        except ValueError as error:
            shown = text[:_LONGEST_QUOTED] + "…" * (len(text) > _LONGEST_QUOTED)
            raise self.error(f"{_usual(column)} is {shown!r}, which {error}") from None

    def number(self, column: str) -> float | None:
        return self.read(column, read_number)

    def whole(self, column: str) -> int | None:
        return self.read(column, read_whole)

    def required_text(self, column: str) -> str:
        if text := self.text(column):
            return text
        raise self.error(f"{_usual(column)} is blank")

    def required_whole(self, column: str) -> int:
        value = self.whole(column)
        if value is None:
            raise self.error(f"{_usual(column)} is blank")
        return value


def _usual(column: str) -> str:
    """Of the names, parted by `|`, that a column may go by."""
    return column.partition("|")[0]
