"""Reading a table as a person or a spreadsheet saved it. No row is left out in silence."""

import csv
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.files import read_lines
from plyodds_ingest.tables.header import Header
from plyodds_ingest.tables.row import SPREADSHEET_ERROR, Row, clean_cell
from plyodds_ingest.tables.workbook import WorkbookError, read_sheets

log = logging.getLogger(__name__)

MAX_TABLE_BYTES = 64 * 2**20  # once decompressed
MAX_LINES = 2**20  # as many as a spreadsheet holds
MAX_LINE_CHARACTERS = 100_000

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_NUMBER = re.compile(r"[-+']?[\d.,½]*[\d½]")
_RULE = re.compile(r":?[-=_]{3,}:?|```\w*")
_NOTE = re.compile(r"[^\d;|#][^;|]*")
_TOTAL = re.compile(r"(grand |sub ?)?totals?\b.*|sum(me)?:?", re.I)

_Record = tuple[int, list[str]]  # a line's number, and its cells


def read_table(
    path: Path,
    required: Collection[str],
    optional: Collection[str] = (),
    most_rows: int = MAX_LINES,
    rows_are: str = "rows",
) -> list[Row]:
    """The rows under the first line that names every required column; `a|b` requires either.

    A column that looks like a misspelling of an `optional` one is warned of.
    """
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"{path} is in a format that is not read; save it as xlsx or CSV")
    read = _sheet_rows if path.suffix.lower() == ".xlsx" else _text_rows
    rows = list(islice(read(path, required, optional), most_rows + 1))
    if len(rows) > most_rows:
        raise InputError(f"{path} has more than the limit of {most_rows:,} {rows_are}")
    return rows


def _text_rows(path: Path, required: Collection[str], optional: Collection[str]) -> Iterator[Row]:
    lines = list(islice(read_lines(path, MAX_TABLE_BYTES), MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise InputError(f"{path} has more than the limit of {MAX_LINES:,} lines")
    if max(map(len, lines), default=0) > MAX_LINE_CHARACTERS:
        raise InputError(f"{path} has a line past the limit of {MAX_LINE_CHARACTERS:,} characters")
    if not any(line.strip() for line in lines):
        raise InputError(f"{path} is empty")
    starts = [(at, each) for at in range(min(len(lines), _TITLE_ROWS)) for each in _DELIMITERS]
    headers = (Header(_first_record(lines[at : at + 3], each)) for at, each in starts)
    found, header = _first_header(path, headers, required)
    start, delimiter = starts[found]
    above = [(at + 1, _first_record([lines[at]], delimiter)) for at in range(start)]
    records = _records(path, lines, start, delimiter, _needed(header, required))
    return _rows(str(path), above, header, islice(records, 1, None), required, optional)


def _sheet_rows(path: Path, required: Collection[str], optional: Collection[str]) -> Iterator[Row]:
    """Every sheet with the columns counts, as a workbook may have one for each round."""
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise WorkbookError(f"it is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB")
        sheets = read_sheets(path.read_bytes())
    except WorkbookError as error:
        raise InputError(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    tops = {name: [Header(row) for row in rows[:_TITLE_ROWS]] for name, rows in sheets.items()}
    _first_header(path, chain.from_iterable(tops.values()), required)
    for name, headers in tops.items():
        start = next((at for at, each in enumerate(headers) if not each.missing(required)), None)
        records = [(n, [*map(clean_cell, row)]) for n, row in enumerate(sheets[name], start=1)]
        source = f"{path}, sheet {name!r}"
        if start is not None:
            above, below = records[:start], records[start + 1 :]
            yield from _rows(source, above, headers[start], below, required, optional)
        elif any(any(cells) for _, cells in records):
            log.warning("%s is not read, as it lacks the table's columns", source)


def _first_header(
    path: Path, headers: Iterable[Header], required: Collection[str]
) -> tuple[int, Header]:
    fewest = Header([]).missing(required)
    for at, header in enumerate(headers):
        if not (missing := header.missing(required)):
            return at, header
        fewest = min(fewest, missing, key=len)
    raise InputError(f"{path} has no column named {', '.join(fewest)}")


def _needed(header: Header, required: Collection[str]) -> list[int]:
    return [header.places(column)[0] for column in required]


def _first_record(lines: Sequence[str], delimiter: str) -> list[str]:
    try:
        return [*map(clean_cell, next(_reader(lines, delimiter), []))]
    except csv.Error:
        return []


def _reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")


def _records(
    path: Path, lines: Sequence[str], start: int, delimiter: str, needed: Sequence[int]
) -> Iterator[_Record]:
    """A quoted cell may span lines, but not lines that are rows, and not the end of the file."""
    taken = start

    def counted() -> Iterator[str]:
        nonlocal taken
        for taken, line in enumerate(chain(islice(lines, start, None), ["\n"]), start + 1):  # noqa: B007
            yield line

    def is_a_row(line: str) -> bool:
        cells = [cell.strip(' "\n') for cell in line.split(delimiter)]
        return len(cells) > max(needed) and any(_NUMBER.fullmatch(cells[at]) for at in needed)

    first = start
    try:
        for cells in _reader(counted(), delimiter):
            if first == len(lines):
                return
            spanned = lines[first:taken]
            inner = spanned[1:] if spanned[0].count(delimiter) >= max(needed) else spanned[1:-1]
            if taken > len(lines) or any(map(is_a_row, inner)):
                break
            if any(cells):
                yield first + 1, [*map(clean_cell, cells)]
            first = taken
    except csv.Error:  # a cell longer than any line can be
        pass
    raise InputError(f"{path}, line {first + 1}: a quotation mark is opened here and not closed")


def _rows(
    source: str,
    above: Iterable[_Record],
    header: Header,
    below: Iterable[_Record],
    required: Collection[str],
    optional: Collection[str],
) -> Iterator[Row]:
    header.warn_of_misspellings(source, required, optional)
    needed, width = _needed(header, required), len(header.keys)
    first: list[str] = []
    notes: list[_Record] = []
    for line, cells in below:
        filled = [cell for cell in cells if cell]
        if _is_layout(filled) or (
            not any(map(_NUMBER.fullmatch, filled)) and _repeats(header, cells)
        ):
            continue
        if _is_note(cells, filled, first):
            notes.append((line, filled))
            continue
        row = Row(source, line, cells[:width], header)
        if any(cells[width:]):
            hint = "; put quotes round a name with a comma" * bool(header.places("name"))
            raise row.error(f"{len(cells)} cells under {width} column names{hint}")
        first = first or cells
        yield row
    for line, cells in above:
        shape = _shape(cells, needed)
        if None not in shape and any(shape) and (not first or shape == _shape(first, needed)):
            raise InputError(f"{source}, line {line}: this row is above the column names")
    if notes:
        (line, filled), more = notes[0], f", like {len(notes) - 1} more" * (len(notes) > 1)
        log.warning("%s, line %d: %r is taken for a note%s", source, line, filled[0][:60], more)


def _is_layout(filled: Sequence[str]) -> bool:
    """A blank row, a rule, a fence or a comment. `#3` and `#REF!` begin rows, as may a name."""
    if not filled or all(map(_RULE.fullmatch, filled)):
        return True
    start = filled[0]
    if not start.startswith("#") or (filled[1:] and re.fullmatch(r"#\s*\d+|#N/?\w", start)):
        return False
    is_error = SPREADSHEET_ERROR.fullmatch(start) and (filled[1:] or start.strip("#"))
    return not (is_error or any(map(_NUMBER.fullmatch, filled[1:])))


def _repeats(header: Header, cells: Sequence[str]) -> bool:
    return [*filter(None, Header(cells).keys)] == [*filter(None, header.keys)]


def _is_note(cells: Sequence[str], filled: Sequence[str], first: Sequence[str]) -> bool:
    """A total, or a caption in a column where the first row has a number."""
    at = cells.index(filled[0])
    among_numbers = at < len(first) and _NUMBER.fullmatch(first[at])
    caption = (
        len(filled) == 1 and _NOTE.fullmatch(filled[0]) and "," not in filled[0].replace(", ", "")
    )
    total = _TOTAL.fullmatch(filled[0]) and (among_numbers or " " not in filled[0])
    return bool(total or (among_numbers and caption))


def _shape(cells: Sequence[str], needed: Sequence[int]) -> list[bool | None]:
    """Which of the required cells are numbers; None for a blank one."""
    texts = (cells[at] if at < len(cells) else "" for at in needed)
    return [bool(_NUMBER.fullmatch(text)) if text else None for text in texts]
