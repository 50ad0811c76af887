"""The sheets of an xlsx file, as rows of text."""

import io
import warnings
import zipfile
from datetime import time, timedelta
from typing import Any

MAX_UNPACKED_BYTES = 32 * 2**20
MAX_CELLS = 2**21  # with the blank ones before a filled one, and a cell for each blank row

Sheet = list[list[str]]


class WorkbookError(Exception):
    """An xlsx file is damaged, or is past a limit."""


def read_sheets(data: bytes) -> dict[str, Sheet]:
    """Every sheet that is not hidden, by name. A formula gives its saved value."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise WorkbookError(
                    f"it unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MiB"
                )
        with warnings.catch_warnings(action="ignore"):  # of styles that openpyxl does not know
            return _sheets(data)
    except WorkbookError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise WorkbookError("it is cut short, or is not an xlsx file") from error


def _sheets(data: bytes) -> dict[str, Sheet]:
    import openpyxl  # slow to load, and seldom needed

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    sheets: dict[str, Sheet] = {}
    cells = 0
    for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = sheets[sheet.title] = []
        for values in sheet.iter_rows(values_only=True):
            cells += len(values) or 1
            if cells > MAX_CELLS:
                raise WorkbookError(f"it has more than the limit of {MAX_CELLS:,} cells")
            rows.append([_text(value) for value in values])
    return sheets


def _text(value: Any) -> str:
    if isinstance(value, time):  # a typed 1:0 or 3:1
        value = timedelta(hours=value.hour, minutes=value.minute)
    if isinstance(value, timedelta):
        return "{}:{}".format(*divmod(value // timedelta(minutes=1), 60))
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)
