"""Pages that a person saved from Chess-Results, or exported as xlsx. Any file names will do."""

import logging
from datetime import UTC, datetime
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_ingest.chess_results.grid import Grid, PageError, read_grid, read_workbook
from plyodds_ingest.chess_results.model import (
    INDIVIDUAL_KINDS,
    ROWS_SHOWN_AT_FIRST,
    TEAM_KINDS,
    Kind,
    Page,
    PageId,
    page_name,
)
from plyodds_ingest.chess_results.pages import UnknownPageError, read_pages
from plyodds_ingest.chess_results.replacing import ShorterPageError, replacement
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.http import MAX_REPLY_BYTES

log = logging.getLogger(__name__)

_ENDINGS = (".html", ".htm", ".aspx", ".xlsx")
_UNREADABLE_ENDINGS = (".mht", ".mhtml", ".webarchive", ".xls", ".ods")
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def saved_files(folder: Path, endings: tuple[str, ...] = _ENDINGS) -> list[Path]:
    files = (path for path in folder.glob("*") if path.suffix.lower() in endings)
    return sorted(path for path in files if not path.name.startswith(("~$", ".")))


def read_saved_pages(folder: Path) -> OfficialRecord:
    """Of two copies of a page, the later `Last update` counts, unless that copy has lost rows."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    for path in saved_files(folder, _UNREADABLE_ENDINGS):
        log.warning("%s is not read; save it as HTML or xlsx", path)
    copies = [(path, page) for path in saved_files(folder) for page in _read(path)]
    pages: dict[PageId, Page] = {}
    for path, page in sorted(copies, key=lambda copy: copy[1].updated or _LONG_AGO):
        at = page.kind, page.round
        try:
            pages[at] = replacement(pages[at], page) if at in pages else page
        except ShorterPageError:
            log.warning("%s is not read, as another copy of the %s has more", path, page_name(at))
    kinds = {kind for kind, _ in pages}
    if kinds & INDIVIDUAL_KINDS.keys() and kinds & TEAM_KINDS.keys():
        raise InputError(f"{folder} has pages of both a team event and an individual one")
    if not kinds - {Kind.PLAYERS, Kind.RANKS}:
        raise InputError(f"{folder} has no Chess-Results page of teams or pairings")
    crossed = pages.get((Kind.CROSSTABLE, 0))
    if crossed and Kind.GAMES not in kinds and not any(row.entries for row in crossed.players):
        raise InputError(f"{folder} has a crosstable with no rounds; add its games, art=2")
    return OfficialRecord(pages)


def _read(path: Path) -> list[Page]:
    try:
        if path.stat().st_size > MAX_REPLY_BYTES:
            raise PageError(f"it is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB")
        body = path.read_bytes()
        if body.startswith(b"PK"):
            pages = _sheet_pages(path, read_workbook(body))
        else:
            pages = _web_pages(body)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except PageError as error:
        raise InputError(f"{path}: {error}") from error
    if not pages:
        log.warning("%s is not read, as it has no list and no pairings", path)
    return pages


def _web_pages(body: bytes) -> list[Page]:
    grid = read_grid(body)
    if grid.limit_reached:
        raise PageError("it is the site's notice of too many requests")
    pages = read_pages(grid)
    lists = (each for page in pages for each in (page.teams, page.entrants, page.players))
    cut = ROWS_SHOWN_AT_FIRST in map(len, lists)
    if cut and b"zeilen=99999" in body:  # the link to the whole list
        raise PageError("its list stops at 150 rows; add &zeilen=99999 to its address")
    return pages


def _sheet_pages(path: Path, sheets: dict[str, Grid]) -> list[Page]:
    """A sheet of a person's own notes is passed over, if another holds a page."""
    unknown: dict[str, UnknownPageError] = {}
    pages: list[Page] = []
    for name, grid in sheets.items():
        try:
            pages += read_pages(grid)
        except UnknownPageError as error:
            unknown[name] = error
        except PageError as error:
            raise PageError(f"sheet {name!r}: {error}") from error
    for name, cause in unknown.items():
        if not pages:
            raise cause
        log.warning("%s, sheet %r, is not read: %s", path, name, cause)
    return pages
