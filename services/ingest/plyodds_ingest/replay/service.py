"""The replay source: publishes a script at a chosen speed."""

import asyncio
import contextlib
import json
import logging
import time
from collections.abc import Set
from datetime import datetime, timedelta

from plyodds_common.bus.base import Bus
from plyodds_common.messages import Game, Price, Status, topics
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, snapshot_key
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_ingest.games.tracker import GameTracker, GameUpdate
from plyodds_ingest.replay.script import GameStep, MatchStep, Script, Step
from plyodds_ingest.source import HEARTBEAT_SECONDS, Published, Source

log = logging.getLogger(__name__)

_UNPRICED_GAMES = 64  # enough to keep every engine fed
_PATIENCE_SECONDS = 60
_BEHIND_SECONDS = 3  # a paced move that is later than this means that an outage is being made up


class ReplaySource(Source):
    """The source that publishes a script.

    At no `speed` it goes as fast as prices come back, with one ply of a game under way.
    """

    def __init__(self, bus: Bus, store: Store, script: Script, speed: float | None) -> None:
        super().__init__(bus, store, script.event, script.name, script.origin, GameTracker())
        self.script, self.plies = script, script.plies
        self.start = self.now = self._next_at = script.start
        self.games_finished = 0
        self.has_teams = not script.before or script.before.rules.has_teams
        self._speed = speed
        self._finished = self._done = False
        self._began, self._played = 0.0, 0
        self._owed: Set[str] = frozenset()  # games whose price was awaited before a restart
        self._due: float | None = None  # of the step in hand, in a paced replay
        self._sheet = script.before.rounds[-1] if script.before else RoundSheet()
        self._unpriced: dict[str, int] = {}  # the revision awaited, by game
        self._unsent: list[Game] = []
        self._priced = asyncio.Event()
        self._progress_key = cache_key(script.event, "replay")
        self._identity = [script.round, script.games, script.plies, len(script.steps)]
        if speed is None:
            bus.subscribe("ingest", start="now").on(topics.PRICES, self._on_price)

    @property
    def busy(self) -> bool:
        return not self._done

    def status(self) -> Status:
        script = self.script
        behind = self._due is not None and time.monotonic() - self._due > _BEHIND_SECONDS
        return self._status(
            source="replay",
            alive=not behind,
            problems=("the replay is catching up",) * behind,
            finished=self._finished,
            paced=self._speed is not None,
            round=script.round,
            games=script.games_by(self.now),
            games_finished=self.games_finished,
            no_title_odds=script.no_title_odds,
        )

    def go_on_from(self, published: Published) -> None:
        super().go_on_from(published)
        steps = self.script.steps
        shown = (count for count, step in enumerate(steps, 1) if self._is_in(published, step))
        self._skip(max(shown, default=0))
        heard = max(each.event_time for each in (published.heartbeat, *published.games.values()))
        self.now = min([max(heard, self.now), *(step.at for step in steps[self._played :][:1])])
        self.tracker.release(self.now)
        changed = {name for name, game in self.tracker.shown.items() if not self._as_before(game)}
        self._owed = changed | set(published.unpriced)

    async def run(self) -> None:
        await self._resume_from_store()
        if not self.resumed:
            for snapshot in ("prices", "forecast", "projection", "signals"):  # of an earlier replay
                await self._store.delete(snapshot_key(self.event, snapshot))
        await self._publish_status()
        if self.script.before:
            await self._publish_history(self.script.before)
        games = self._games(self.tracker.shown.values())
        if self._speed is None:
            self._unpriced = {each.game: each.revision for each in games if each.game in self._owed}
        await self._publish_games(games)
        behind = (self.now - self.script.start).total_seconds() / (self._speed or 1)
        self._began = time.monotonic() - behind
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._play())
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                self._keep_time()
                await self._publish_status()

    async def _resume_from_store(self) -> None:
        """Take up this same replay, if the store says that it was broken off."""
        saved = json.loads(await self._store.get(self._progress_key) or "{}")
        if saved.get("replay") == self._identity:
            self.feed, self.resumed = saved["feed"], True
            self._skip(saved["steps"])
            log.info("Going on with round %d from where it was broken off", self.script.round)

    def _is_in(self, published: Published, step: Step) -> bool:
        if isinstance(step, MatchStep):
            sheets = (each for each in published.rounds if each.round == self.script.round)
            return any(step.match in sheet.matches for sheet in sheets)
        game = published.games.get(step.past.game)
        return game is not None and game.event_time >= step.at

    def _skip(self, count: int) -> None:
        """Take the first steps without publishing them."""
        self._played = count
        for step in self.script.steps[:count]:
            self.now = step.at
            self.tracker.release(step.at)
            self._enter(step) if isinstance(step, GameStep) else self._score(step)

    async def _play(self) -> None:
        for count, step in enumerate(self.script.steps[self._played :], start=self._played + 1):
            await self._release_held_moves(before=step.at)
            await self._reach(step.at)
            self._played = count
            await (
                self._show(self._enter(step))
                if isinstance(step, GameStep)
                else self._end_match(step)
            )
        await self._release_held_moves(before=None)
        await self._wait_until_priced(None, most=0)
        await self._store.delete(self._progress_key)
        self._finished, self._due = True, None
        await self._publish_status()
        self._done = True

    async def _release_held_moves(self, before: datetime | None) -> None:
        while (due := self.tracker.next_release) and (before is None or due <= before):
            await self._reach(due)
            await self._show(self.tracker.release(due))

    def _enter(self, step: GameStep) -> list[GameUpdate]:
        if step.ply == 0:
            self.tracker.repairs.note(step.past.game, step.past.repairs)
        self.games_finished += step.result != "*"
        return self.tracker.enter(step.report(), step.at)

    def _score(self, step: MatchStep) -> None:
        matches = (step.match if m.white == step.match.white else m for m in self._sheet.matches)
        self._sheet = self._sheet.model_copy(update={"matches": tuple(matches)})
        if self._sheet.finished:
            self._sheet = self._sheet.model_copy(update={"ranks": self.script.ranks})

    async def _show(self, updates: list[GameUpdate]) -> None:
        for update in updates:
            await self._wait_until_priced(update.game, _UNPRICED_GAMES)
            (game,) = self._games([update])
            self._unsent.append(game)
            if self._speed is None:
                self._unpriced[game.game] = game.revision
        if self._speed is not None:
            await self._send()

    async def _send(self) -> None:
        """With no speed, games gather until one has to wait for a price."""
        games, self._unsent = self._unsent, []
        progress = {"replay": self._identity, "feed": self.feed, "steps": self._played}
        await self._store.put(self._progress_key, json.dumps(progress).encode())
        await self._publish_games(games)

    async def _end_match(self, step: MatchStep) -> None:
        for board in step.match.boards:
            await self._wait_until_priced(board.game, _UNPRICED_GAMES)
        await self._send()
        if self.script.before:
            self._score(step)
            await self._publish_round(self.script.round, self._sheet, self.script.round, step.at)

    async def _reach(self, moment: datetime) -> None:
        self._next_at = moment
        if self._speed is not None:
            self._due = self._began + (moment - self.script.start).total_seconds() / self._speed
            await asyncio.sleep(max(self._due - time.monotonic(), 0))
        self.now = moment

    async def _wait_until_priced(self, game: str | None, most: int) -> None:
        while game in self._unpriced or len(self._unpriced) > most:
            if self._unsent:
                await self._send()
                continue
            self._priced.clear()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._priced.wait()
            if not self._priced.is_set():
                log.warning("No price for %d s: are engine and pricer up?", _PATIENCE_SECONDS)
                self._unpriced.clear()

    async def _on_price(self, price: Price) -> None:
        ours = price.event == self.event and price.current
        if ours and price.revision >= self._unpriced.get(price.game, price.revision + 1):
            del self._unpriced[price.game]
            self._priced.set()

    async def _publish_history(self, tournament: Tournament) -> None:
        script = self.script
        await self._publish_field(tournament, script.earlier_ends[0])
        sheets, times = [*tournament.rounds[:-1], self._sheet], [*script.earlier_ends[1:], self.now]
        for number, (sheet, at) in enumerate(zip(sheets, times, strict=True), start=1):
            await self._publish_round(number, sheet, script.round, at)

    def _keep_time(self) -> None:
        """Never past the step in hand, or time would run back when a late one is published."""
        if self._speed is not None:
            elapsed = timedelta(seconds=(time.monotonic() - self._began) * self._speed)
            self.now = max(self.now, min(self.script.start + elapsed, self._next_at))
