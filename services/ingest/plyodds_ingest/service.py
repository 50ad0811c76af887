"""The replay source: publishes a script at a chosen speed."""

import asyncio
import contextlib
import logging
import time
from datetime import datetime, timedelta

from plyodds_common import topics
from plyodds_common.bus import Bus
from plyodds_common.events import Price, Status
from plyodds_common.store import Store, store_key
from plyodds_common.tournament import RoundSheet, Tournament
from plyodds_ingest.ledger import Ledger, Update
from plyodds_ingest.replay import GameStep, MatchStep, Script
from plyodds_ingest.source import HEARTBEAT_SECONDS, Source

log = logging.getLogger(__name__)

_UNPRICED_GAMES = 64  # enough to keep every engine fed
_PATIENCE_SECONDS = 60


class Ingest(Source):
    """At no `speed` it goes as fast as prices come back, with one ply of a game under way."""

    def __init__(self, bus: Bus, store: Store, script: Script, speed: float | None) -> None:
        super().__init__(bus, store, script.event, script.name, script.origin, Ledger())
        self.script, self.plies = script, script.plies
        self.start = self.now = script.start
        self.games_finished = 0
        self._speed = speed
        self._finished = self._done = False
        self._began = 0.0
        self._sheet = script.before.rounds[-1] if script.before else RoundSheet()
        self._unpriced: dict[str, int] = {}  # the revision awaited, by game
        self._priced = asyncio.Event()
        if speed is None:
            bus.subscribe("ingest", start="now").on(topics.PRICES, self._on_price)

    @property
    def busy(self) -> bool:
        return not self._done

    def status(self) -> Status:
        script = self.script
        return self._status(
            source="replay",
            finished=self._finished,
            paced=self._speed is not None,
            round=script.round,
            games=script.games,
            games_finished=self.games_finished,
            no_title_odds=script.no_title_odds,
        )

    async def run(self) -> None:
        for snapshot in ("prices", "forecast", "projection", "signals"):  # of an earlier replay
            await self._store.delete(store_key(self.event, snapshot))
        await self._publish_status()
        if self.script.before:
            await self._publish_history(self.script.before)
        self._began = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._play())
            while True:
                await asyncio.sleep(HEARTBEAT_SECONDS)
                self._keep_time()
                await self._publish_status()

    async def _play(self) -> None:
        for step in self.script.steps:
            await self._release_held_moves(before=step.at)
            await self._reach(step.at)
            await (self._play_game(step) if isinstance(step, GameStep) else self._end_match(step))
        await self._release_held_moves(before=None)
        await self._wait_until_priced(None, most=0)
        self._finished = True
        await self._publish_status()
        self._done = True

    async def _release_held_moves(self, before: datetime | None) -> None:
        while (due := self.ledger.next_release) and (before is None or due <= before):
            await self._reach(due)
            await self._show(self.ledger.release(due))

    async def _play_game(self, step: GameStep) -> None:
        if step.ply == 0:
            self.ledger.repairs.note(step.past.game, step.past.repairs)
        await self._show(self.ledger.enter(step.report(), step.at))
        self.games_finished += step.result != "*"

    async def _show(self, updates: list[Update]) -> None:
        at = self.now
        for update in updates:
            await self._wait_until_priced(update.game, _UNPRICED_GAMES)
            self.now = at
            (game,) = self._games([update])
            if self._speed is None:
                self._unpriced[game.game] = game.revision
            await self._publish_games([game])

    async def _end_match(self, step: MatchStep) -> None:
        for board in step.match.boards:
            await self._wait_until_priced(board.game, _UNPRICED_GAMES)
        if self.script.before:
            matches = (
                step.match if m.white == step.match.white else m for m in self._sheet.matches
            )
            self._sheet = self._sheet.model_copy(update={"matches": tuple(matches)})
            if self._sheet.finished:
                self._sheet = self._sheet.model_copy(update={"ranks": self.script.ranks})
            await self._publish_round(self.script.round, self._sheet, self.script.round, step.at)

    async def _reach(self, moment: datetime) -> None:
        if self._speed is not None:
            due = self._began + (moment - self.script.start).total_seconds() / self._speed
            await asyncio.sleep(max(due - time.monotonic(), 0))
        self.now = moment

    async def _wait_until_priced(self, game: str | None, most: int) -> None:
        while game in self._unpriced or len(self._unpriced) > most:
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
        times = [*script.earlier_ends[1:], script.start]
        for number, (sheet, at) in enumerate(zip(tournament.rounds, times, strict=True), start=1):
            await self._publish_round(number, sheet, script.round, at)

    def _keep_time(self) -> None:
        script = self.script
        if self._speed is not None and not self._finished:
            elapsed = timedelta(seconds=(time.monotonic() - self._began) * self._speed)
            end = script.steps[-1].at if script.steps else script.start
            self.now = max(self.now, min(script.start + elapsed, end))
