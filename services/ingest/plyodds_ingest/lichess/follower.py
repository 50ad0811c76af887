"""Following a broadcast from round to round: by stream where it can, and always by export."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Protocol, TypeVar

import httpx

from plyodds_common.runtime.retry import keep_connected
from plyodds_ingest import metrics
from plyodds_ingest.http import SourceError
from plyodds_ingest.lichess.client import Lichess
from plyodds_ingest.lichess.lookup import tours_at
from plyodds_ingest.lichess.rounds import FollowedRound, current_rounds, share_streams
from plyodds_ingest.lichess.wire import Tour, TourRound, round_and_id
from plyodds_ingest.live.problems import Problems
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.settings import SourceSettings

log = logging.getLogger(__name__)

# In polling intervals.
_REFRESH = 6
_FIRST_RECONNECT = 0.1
_LAST_RECONNECT = 6
_STALLS_BEFORE_RECONNECTING = 2
_PAUSES_AFTER_TOO_MANY_STREAMS = 10  # each refusal holds up the polling too


class _InRound(Protocol):
    """Anything that belongs to one of Lichess's rounds."""

    round_id: str


InRound = TypeVar("InRound", bound=_InRound)


class Listener(Protocol):
    """Whoever is given the games that a `Follower` receives."""

    async def on_games(
        self, followed: FollowedRound, games: list[PgnGame], asked_at: float | None
    ) -> bool:
        """`asked_at` is None for a stream. Returns whether any game had news."""

    def lacks_results(self, past: TourRound) -> bool: ...


class Follower:
    """The streams and exports of the current rounds of some tours."""

    def __init__(
        self, client: Lichess, addresses: Sequence[str], settings: SourceSettings, to: Listener
    ) -> None:
        self.problems = Problems("lichess")
        self.rounds: dict[str, FollowedRound] = {}
        self._client, self._addresses, self._listener = client, addresses, to
        self._poll, self._most_streams = settings.lichess_poll_seconds, settings.streams
        self._tour_ids: dict[str, list[str]] = {}  # by address
        self._tours: dict[str, Tour] = {}  # by id, top boards first
        self._listed_at = -math.inf
        self._done: set[str] = set()
        self._shares: dict[str, frozenset[str]] = {}
        self._begun: set[str] = set()  # rounds, as of the last listing
        self._streams: dict[str, asyncio.Task[None]] = {}
        self._open: set[str] = set()

    @property
    def alive(self) -> bool:
        now = time.monotonic()
        playing = [each for each in self.rounds.values() if each.round.wire.ongoing]
        listed = now - self._listed_at < max(3 * _REFRESH * self._poll, 60)
        return self._all_found and (
            all(f.current(now, self._poll) for f in playing) if playing else listed
        )

    @property
    def caught_up(self) -> bool:
        """Whether every round that is wanted has been exported since it began or ended."""
        exported = (each.asked_at > 0 and not each.export_failed for each in self.rounds.values())
        return self._all_found and all(exported) and not self._earlier_wanted()

    @property
    def finished(self) -> bool:
        return self._all_over and self.caught_up

    @property
    def delay(self) -> float:
        return max((f.delay or f.round.wire.delay or 0 for f in self._priced()), default=0)

    @property
    def next_start(self) -> datetime | None:
        """When the next round begins, if none is being played and Lichess says."""
        ahead = [each.round.wire for each in self._priced() if not each.round.wire.over]
        first = min((0 if each.ongoing else each.starts_at or 0 for each in ahead), default=0)
        return datetime.fromtimestamp(first / 1000, UTC) if first else None

    @property
    def number(self) -> int | None:
        """The round being played, or else the one just over, or else the next."""
        rounds = sorted(self._priced(), key=lambda f: (not f.round.wire.ongoing, f.round.number))
        return rounds[0].round.number if rounds else None

    def in_order(self, games: Iterable[InRound]) -> list[InRound]:
        """As the tours list them, whichever came in first: the top boards lead."""
        listed = (each.id for tour in self._tours.values() for each in tour.rounds)
        places = {round_id: place for place, round_id in enumerate(listed)}
        return sorted((g for g in games if g.round_id in places), key=lambda g: places[g.round_id])

    async def run(self) -> None:
        async with asyncio.TaskGroup() as self._tasks:
            self._tasks.create_task(self._export_for_ever())
            while True:
                await self._refresh()
                await asyncio.sleep(_REFRESH * self._poll)

    @property
    def _all_found(self) -> bool:
        return self._tour_ids.keys() >= set(self._addresses)

    @property
    def _all_over(self) -> bool:
        lasts = [tour.rounds[-1] for tour in self._tours.values() if tour.rounds]
        return bool(lasts) and all(last.over for last in lasts)

    def _priced(self) -> list[FollowedRound]:
        return [each for each in self.rounds.values() if each.priced]

    async def _refresh(self) -> None:
        await self._list_tours()
        for tour in self._tours.values():
            current = {each.wire.id for each in current_rounds(tour)}
            for each in tour.numbered_rounds():
                self._update(each, each.wire.id in current)
        listed = {each.id for tour in self._tours.values() for each in tour.rounds}
        for deleted in self.rounds.keys() - listed:
            self._let_go(deleted)
        self._share_streams()
        await self._read_delays()

    async def _list_tours(self) -> None:
        tours, new_ids = dict(self._tours), {}
        for address in self._addresses:
            try:
                if ids := self._tour_ids.get(address):
                    found = [await self._client.tour(each) for each in ids]
                else:
                    found = await tours_at(self._client, address)
            except SourceError as error:
                self.problems.begin(address, error)
            else:
                self.problems.end(address)
                self._listed_at = time.monotonic()
                tours |= {each.tour.id: each for each in found}
                new_ids[address] = [each.tour.id for each in found]
        self._tour_ids |= new_ids
        in_order = (each for a in self._addresses for each in self._tour_ids.get(a, ()))
        self._tours = {each: tours[each] for each in in_order}

    async def _read_delays(self) -> None:
        """Only a round's own reply gives its delay."""
        for round_id, followed in list(self.rounds.items()):
            if followed.delay_due(time.monotonic(), self._poll):
                try:
                    followed.delay = await self._client.delay(round_id)
                except SourceError as error:
                    self.problems.begin((round_id, "delay"), f"{error}; its delay is not known")
                else:
                    self.problems.end((round_id, "delay"))
                    followed.delay_read_at = time.monotonic()

    def _update(self, listed: TourRound, current: bool) -> None:
        wire, followed = listed.wire, self.rounds.get(listed.wire.id)
        priced = current and (not wire.over or self._all_over)
        if followed:
            if (wire.ongoing, wire.over) != (followed.round.wire.ongoing, followed.round.wire.over):
                followed.asked_at = followed.delay_read_at = -math.inf
            followed.round, followed.leaving = listed, not current
            followed.priced |= priced
        elif priced:
            log.info("Following %s (%s)", wire.name, wire.id)
            self.rounds[wire.id] = FollowedRound(listed, priced=True)

    def _earlier_wanted(self) -> list[TourRound]:
        rounds = (each for tour in self._tours.values() for each in tour.numbered_rounds())
        taken = self._done | self.rounds.keys()
        past = (each for each in rounds if each.wire.over and each.wire.id not in taken)
        return list(filter(self._listener.lacks_results, past))

    def _let_go(self, round_id: str) -> None:
        self.rounds.pop(round_id, None)
        self.problems.end(round_id)
        self.problems.end((round_id, "delay"))
        self._done.add(round_id)

    def _share_streams(self) -> None:
        ordered = (each for tour in self._tours.values() for each in current_rounds(tour))
        wanted = {each.wire.id: each for each in ordered if not each.wire.over}
        self._shares = share_streams(list(wanted.values()), self._most_streams)
        for path in self._streams.keys() - self._shares.keys():
            self._streams.pop(path).cancel()
            self.problems.end(path)
        begun = {round_id for round_id, each in wanted.items() if each.wire.ongoing}
        for path, rounds in self._shares.items():
            # A group's stream carries only the rounds that were running when it was opened.
            if path not in self._streams or ("/group/" in path and rounds & (begun - self._begun)):
                self._open_stream(path)
        self._begun = begun
        self._note_streams()

    def _note_streams(self) -> None:
        streamed = {each for path in self._open for each in self._shares.get(path, ())}
        for round_id, followed in self.rounds.items():
            followed.streaming = round_id in streamed
        metrics.STREAMS.set(len(self._open))

    async def _stream_for_ever(self, path: str) -> None:
        async def connection() -> None:
            try:
                await self._stream(path)
            except SourceError as error:
                self.problems.begin(path, f"{error}; polling instead of streaming")
                if error.status == httpx.codes.TOO_MANY_REQUESTS:
                    await asyncio.sleep(_PAUSES_AFTER_TOO_MANY_STREAMS * self._client.pause)

        await keep_connected(
            connection, _FIRST_RECONNECT * self._poll, _LAST_RECONNECT * self._poll
        )

    async def _stream(self, path: str) -> None:
        def on_open() -> None:
            self.problems.end(path)
            self._open.add(path)
            self._note_streams()

        def round_of(game: PgnGame) -> str | None:
            ours, named = self._shares.get(path, frozenset()), round_and_id(game)
            if "/round/" in path:
                return min(ours, default=None)
            return named[0] if named and named[0] in ours else None

        async def on_games(games: list[PgnGame]) -> None:
            for round_id, own in groupby(games, round_of):
                if followed := self.rounds.get(round_id or ""):
                    followed.streamed_at = followed.confirmed_at = time.monotonic()
                    await self._listener.on_games(followed, list(own), None)
                    followed.stalls = 0

        try:
            await self._client.stream(path, on_open, on_games)
        finally:
            self._open.discard(path)
            self._note_streams()

    async def _export_for_ever(self) -> None:
        while True:
            now = time.monotonic()
            due = [each for each in self.rounds.values() if each.export_due(self._poll) <= now]
            if due:
                await self._export(min(due, key=lambda f: (f.export_due(self._poll), not f.priced)))
            elif earlier := self._earlier_wanted():
                self.rounds |= {
                    r.wire.id: FollowedRound(r, priced=False, leaving=True) for r in earlier
                }
            else:
                await asyncio.sleep(self._poll / 20)

    async def _export(self, followed: FollowedRound) -> None:
        round_id, asked_at, news = followed.round.wire.id, time.monotonic(), False
        before, last = followed.round, followed.leaving

        async def on_games(games: list[PgnGame]) -> None:
            nonlocal news
            news |= await self._listener.on_games(followed, games, asked_at)

        try:
            await self._client.export(round_id, on_games)
        except SourceError as error:
            self.problems.begin(round_id, error)
            followed.asked_at, followed.export_failed = time.monotonic(), True
            return
        self.problems.end(round_id)
        silent = followed.streaming and followed.streamed_at < followed.asked_at
        followed.stalls += news and silent
        followed.confirmed_at, followed.export_failed = time.monotonic(), False
        if followed.round.wire.over == before.wire.over:  # or else it ended meanwhile
            followed.asked_at = asked_at
        if last:
            self._let_go(round_id)
        elif news and silent and followed.stalls == _STALLS_BEFORE_RECONNECTING:
            self._reconnect(round_id)

    def _reconnect(self, round_id: str) -> None:
        for path in [path for path, rounds in self._shares.items() if round_id in rounds]:
            log.warning("The stream %s is open but sends no moves; polling, and reopening it", path)
            self._open_stream(path)

    def _open_stream(self, path: str) -> None:
        if path in self._streams:
            self._streams[path].cancel()
        self._streams[path] = self._tasks.create_task(self._stream_for_ever(path))
