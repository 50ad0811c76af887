"""A running event's official record: from Chess-Results, or from files that a person keeps up."""

import asyncio
import logging
import re
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.tournament.event_file import EventFile
from plyodds_ingest.chess_results.client import ChessResults, tournament_number
from plyodds_ingest.chess_results.poller import PagePoller
from plyodds_ingest.chess_results.saved import read_saved_pages
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.event.loader import Event, build_event
from plyodds_ingest.event.locate import event_file
from plyodds_ingest.live.problems import Problems
from plyodds_ingest.settings import SourceSettings

log = logging.getLogger(__name__)

_WATCHED = r"\.(toml|trf\w*|csv|tsv|txt|html?|aspx|xlsx|gz|zst|zip)$"
_SOURCES = ("id", "lichess", "chess_results", "polymarket", "kalshi")


class OfficialSource:
    """A running event's teams, pairings and official results, kept up with their source.

    An edit to the event file or its tables counts at once. A bad one changes nothing.
    """

    def __init__(self, path: Path | None, file: EventFile, settings: SourceSettings) -> None:
        self.file, self._path, self._settings = file, path, settings
        self.event: Event | None = None
        self.ready = asyncio.Event()  # its first reading is over, however that went
        self._problems = Problems("files")
        self._site: PagePoller | None = None
        self._stamps: list[tuple[Path, int]] = []
        if file.chess_results:
            tournament_number(file.chess_results)
        if file.tables or file.saved_pages or file.trf:
            self._take(file, *self._read(file))

    @property
    def problems(self) -> tuple[str, ...]:
        return self._problems.current + (self._site.problems.current if self._site else ())

    async def run(self, on_news: Callable[[], None]) -> None:
        async with AsyncExitStack() as stack:
            if self.file.chess_results:
                client = await stack.enter_async_context(ChessResults(self._settings))
                number, cycle = self.file.chess_results, self._settings.chess_results_seconds
                self._site = PagePoller(client, tournament_number(number), self.file.rounds, cycle)
            while True:
                fetched = self._site and not self.file.saved_pages and await self._site.refresh()
                stamps = self._file_stamps()
                if fetched or stamps != self._stamps or not self.ready.is_set():
                    self._stamps = stamps
                    await self._reload()
                    self.ready.set()
                    on_news()
                await asyncio.sleep(min(self._settings.chess_results_seconds, 1))

    async def _reload(self) -> None:
        try:
            file = (
                await asyncio.to_thread(event_file, self._path, self.file.preset)
                if self._path
                else self.file
            )
            if any(getattr(file, key) != getattr(self.file, key) for key in _SOURCES):
                log.warning("A change to %s needs a restart", ", ".join(_SOURCES))
                file = file.model_copy(update={key: getattr(self.file, key) for key in _SOURCES})
            self._take(file, *await asyncio.to_thread(self._read, file))
        except InputError as error:
            self._problems.begin("files", f"{error}; the last good state is kept")
        else:
            self._problems.end("files")

    def _take(self, file: EventFile, event: Event | None, warnings: list[str]) -> None:
        self.file, self.event = file, event
        self._problems.replace("pages", warnings)

    def _read(self, file: EventFile) -> tuple[Event | None, list[str]]:
        """With the pages' warnings. It changes nothing, as it may run on another thread."""
        record: OfficialRecord | None = None
        if file.saved_pages:
            record = read_saved_pages(file.saved_pages).with_aliases(file.aliases)
        elif self._site and not self._site.record.empty:
            record = self._site.record.with_aliases(file.aliases)
        if not (record or file.tables or file.trf):
            return None, []
        plain = file.model_copy(update={"overrides": {}})
        event = build_event(self._path or Path(file.name or ""), plain, [], record)
        return event, record.warnings if record else []

    def _file_stamps(self) -> list[tuple[Path, int]]:
        file = self.file
        folders = (self._path, file.tables, file.saved_pages, file.trf, file.players, file.ratings)
        paths = [
            path
            for each in filter(None, folders)
            for path in (sorted(each.glob("*.*")) if each.is_dir() else [each])
            if re.search(_WATCHED, path.name, re.I)
        ]
        try:
            return [(path, path.stat().st_mtime_ns) for path in paths]
        except OSError:  # an editor is replacing it
            return self._stamps
