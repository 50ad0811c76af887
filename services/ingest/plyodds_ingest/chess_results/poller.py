"""Keeping a tournament's pages fresh with few requests. A bad reply never replaces a good one."""

import asyncio
import logging
import math
from collections import Counter

from plyodds_common.runtime.retry import back_off, pause_after
from plyodds_common.tournament.model import MAX_ROUNDS
from plyodds_ingest.chess_results.client import SOURCE, ChessResults
from plyodds_ingest.chess_results.grid import Grid, PageError
from plyodds_ingest.chess_results.model import Kind, Page, PageId, page_name
from plyodds_ingest.chess_results.page_store import PageStore
from plyodds_ingest.chess_results.pages import UnknownPageError, read_pages
from plyodds_ingest.chess_results.replacing import ShorterPageError, replacement
from plyodds_ingest.chess_results.to_tournament import OfficialRecord
from plyodds_ingest.http import SourceError
from plyodds_ingest.live.problems import Problems
from plyodds_ingest.trf.crosstable import Crosstable

log = logging.getLogger(__name__)

_LONGEST_BACKOFF = 12  # cycles
_BACK_OFF = back_off(1, _LONGEST_BACKOFF)


def lifetimes(record: OfficialRecord, rounds: int) -> dict[PageId, float]:
    """The pages that are wanted, most urgent first, and for how many cycles each stays fresh."""
    if record.crosstable:
        return _of_individuals(record.crosstable)
    last = record.paired
    playing = last > 0 and not record.finished(last)
    ended = last - playing
    wanted: dict[PageId, float] = {}
    if playing:
        wanted |= {(Kind.BOARDS, last): 1, (Kind.PAIRINGS, last): 6}
    if last < rounds:
        wanted[Kind.PAIRINGS, last + 1] = 6 if playing else 1
    for number in range(ended, 0, -1):  # these can still be corrected
        wanted[Kind.PAIRINGS, number] = 6 if number == ended or not record.finished(number) else 96
        wanted[Kind.BOARDS, number] = 48 if number == ended else math.inf
    for number in range(1, last + 1):
        if kind := record.behind(number):
            wanted[kind, number] = 0.5
    if ended:
        wanted[Kind.RANKS, ended] = 12
    rosters = 144 if ended else 12  # squads and numbers change until round 1 is over
    rosters = 12 if record.names.unlisted else rosters
    unknown = {(Kind.STARTING_LIST, 0): 12.0} if record.empty else {}  # it may be of individuals
    return unknown | {(Kind.TEAMS, 0): rosters, (Kind.PLAYERS, 0): rosters} | wanted


def _of_individuals(table: Crosstable) -> dict[PageId, float]:
    """One page holds every round: a Swiss's crosstable, or a round robin's games."""
    wanted: dict[PageId, float] = {(Kind.STARTING_LIST, 0): 144 if table.paired > 1 else 12}
    if table.round_robin:
        return wanted | {(Kind.GAMES, 0): 1, (Kind.CROSSTABLE, 0): 12}
    return wanted | {(Kind.CROSSTABLE, 0): 1}


class PagePoller:
    """The last good copy of each of a tournament's pages, and when to ask for it again."""

    def __init__(
        self,
        client: ChessResults,
        tournament: int,
        rounds: int | None,
        cycle_seconds: float,
        quiet: bool = False,
    ) -> None:
        self.problems = Problems("chess-results", quiet)
        self._client, self._tournament, self._cycle = client, tournament, cycle_seconds
        self._rounds = rounds or MAX_ROUNDS
        self._store = PageStore(client.folder / str(tournament))
        self._pages: dict[PageId, Page] = {}
        self._asked_at: dict[PageId, float] = {}
        self._failures: Counter[PageId] = Counter()
        self._retry_cycles: dict[PageId, float] = {}
        self._resting_until = 0.0
        for wanted in ((kind, number) for kind in Kind for number in range(MAX_ROUNDS + 1)):
            if stored := self._store.load(wanted):
                self._pages[wanted], self._asked_at[wanted] = stored
        self._take(OfficialRecord(self._pages))

    async def refresh(self) -> bool:
        """Fetch the pages that are due, and return whether any has changed."""
        changed, asked = False, set[PageId]()
        while self._client.clock() >= self._resting_until and (page := self._due(asked)):
            asked.add(page)
            if len(asked) == 4 and page not in self._asked_at:
                log.info("Reading %s, a page a second", SOURCE)
            try:
                changed |= await self._fetch(page)
            except PageError as error:
                kept = "; the last good copy is kept" * (page in self._pages)
                if isinstance(error, ShorterPageError):
                    kept += f" (if the new one is right, delete {self._store.path(page)})"
                self.problems.begin(page, f"{SOURCE}, {page_name(page)}: {error}{kept}")
                self._failures[page] += 1
                self._retry_cycles[page] = pause_after(self._failures[page], _BACK_OFF)
            except SourceError as error:
                self.problems.begin(SOURCE, error)
                self._resting_until = self._client.clock() + self._cycle
                break
            else:
                self.problems.end(page)
                del self._failures[page]
            self.problems.end(SOURCE)
            self._asked_at[page] = self._client.clock()
        return changed

    def _take(self, record: OfficialRecord) -> None:
        self.record, self._lifetimes = record, lifetimes(record, self._rounds)

    def _due(self, asked: set[PageId]) -> PageId | None:
        now = self._client.clock()
        for page, cycles in self._lifetimes.items():
            if self._failures[page]:
                cycles = self._retry_cycles[page]
            elif page not in self._pages:
                cycles = min(cycles, _LONGEST_BACKOFF)
            age = now - self._asked_at.get(page, -math.inf)
            if page not in asked and age >= cycles * self._cycle:
                return page
        return None

    async def _fetch(self, wanted: PageId) -> bool:
        body, grid = await self._client.fetch(self._tournament, wanted)
        page, known = await asyncio.to_thread(_page_of, grid, wanted), self._pages.get(wanted)
        if page is None:
            if known or wanted[0] in (Kind.TEAMS, Kind.PLAYERS):
                raise PageError("it has no table")
            return False
        if known and known.newer_than(page):
            return False  # from a mirror that lags
        try:
            page = replacement(known, page) if known else page
        except ShorterPageError:
            if not self._store.was_deleted(wanted):
                raise
        self._store.save(page, body, self._client.clock())
        if page == known:
            return False
        self._pages[wanted] = page
        self._take(await asyncio.to_thread(OfficialRecord, dict(self._pages)))
        return True


def _page_of(grid: Grid, wanted: PageId) -> Page | None:
    """None for a round that is not paired: the site then shows no table, or an earlier round."""
    try:
        pages = read_pages(grid)
    except UnknownPageError:
        if wanted[0] != Kind.STARTING_LIST:
            raise
        return None  # in a team event that address shows something else
    if pages and pages[0].kind != wanted[0] and wanted[0] not in (Kind.RANKS, Kind.STARTING_LIST):
        raise PageError(f"it is a page of {pages[0].kind.name.lower()} instead")
    return next((page for page in pages if (page.kind, page.round) == wanted), None)
