"""Good pages on disk, so that a restart costs no requests and a block loses nothing."""

import contextlib
import os
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from plyodds_ingest.chess_results.grid import PageError, read_grid
from plyodds_ingest.chess_results.model import Page, PageId, PairedTeam
from plyodds_ingest.chess_results.pages import read_pages
from plyodds_ingest.chess_results.replacing import with_idle_teams

_IDLE_TEAMS = TypeAdapter(tuple[list[PairedTeam], list[PairedTeam]])  # byes, and the unpaired


class PageStore:
    """A folder with each page as it was sent, and beside it the byes that later copies lack."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stored: set[PageId] = set()

    def path(self, page: PageId) -> Path:
        return self._folder / f"{page[0].name.lower()}-{page[1]}.html"

    def was_deleted(self, page: PageId) -> bool:
        return page in self._stored and not self.path(page).exists()

    def save(self, page: Page, body: bytes, now: float) -> None:
        path = self.path((page.kind, page.round))
        with contextlib.suppress(OSError):  # it only saves requests after a restart
            self._folder.mkdir(parents=True, exist_ok=True)
            if page.sides:
                idle = _IDLE_TEAMS.dump_json((page.byes, page.unpaired))
                _write(path.with_suffix(".json"), idle, now)
            _write(path, body, now)
            self._stored.add((page.kind, page.round))

    def load(self, wanted: PageId) -> tuple[Page, float] | None:
        """A page, and when it was fetched."""
        path = self.path(wanted)
        try:
            pages, fetched_at = read_pages(read_grid(path.read_bytes())), path.stat().st_mtime
        except (OSError, PageError):
            return None
        page = next((page for page in pages if (page.kind, page.round) == wanted), None)
        if page is None:
            return None
        with contextlib.suppress(OSError, ValidationError):
            idle = _IDLE_TEAMS.validate_json(path.with_suffix(".json").read_bytes())
            page = with_idle_teams(page, *idle)
        self._stored.add(wanted)
        return page, fetched_at


def _write(path: Path, content: bytes, now: float) -> None:
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_bytes(content)
    os.utime(partial, (now, now))
    partial.replace(path)
