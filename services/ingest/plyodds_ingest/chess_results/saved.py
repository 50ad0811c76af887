"""Pages that a person saved from Chess-Results, or exported as xlsx. Any file names will do."""

from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_ingest.chess_results.grid import PageError, read_grid
from plyodds_ingest.chess_results.pages import Kind, Page, read_pages
from plyodds_ingest.chess_results.to_tournament import OfficialRecord, PageId
from plyodds_ingest.http import MAX_REPLY_BYTES

_ENDINGS = (".html", ".htm", ".aspx", ".xlsx")
_ROWS_SHOWN_AT_FIRST = 150


def saved_files(folder: Path) -> list[Path]:
    files = (path for path in folder.glob("*") if path.suffix.lower() in _ENDINGS)
    return sorted(path for path in files if not path.name.startswith(("~$", ".")))


def read_saved_pages(folder: Path) -> OfficialRecord:
    """Of two copies of a page, the one with the later `Last update` counts."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    pages: dict[PageId, Page] = {}
    for page in (page for path in saved_files(folder) for page in _read(path)):
        known = pages.get((page.kind, page.round))
        if not (known and known.updated and page.updated and page.updated < known.updated):
            pages[page.kind, page.round] = page
    if not {kind for kind, _ in pages} & {Kind.TEAMS, Kind.PAIRINGS, Kind.BOARDS}:
        raise InputError(f"{folder} has no Chess-Results page of teams or pairings")
    return OfficialRecord(pages)


def _read(path: Path) -> list[Page]:
    try:
        if path.stat().st_size > MAX_REPLY_BYTES:
            raise PageError(f"it is larger than the limit of {MAX_REPLY_BYTES >> 20} MiB")
        grid = read_grid(path.read_bytes())
        if grid.limit_reached:
            raise PageError("it is the site's notice of too many requests")
        pages = read_pages(grid)
        if any(_ROWS_SHOWN_AT_FIRST in (len(p.teams), len(p.entrants)) for p in pages) and (
            b"zeilen=99999" in path.read_bytes()  # the link to the whole list
        ):
            raise PageError("its list stops at 150 rows; add &zeilen=99999 to its address")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except PageError as error:
        raise InputError(f"{path}: {error}") from error
    return pages
