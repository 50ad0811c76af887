"""The replay source: publishes a script at a chosen speed."""

import asyncio
import contextlib
import logging
import time
from datetime import UTC, datetime, timedelta

from plyodds_common import topics
from plyodds_common.bus import Bus
from plyodds_common.events import Game, Price, Round, Stamp, Status
from plyodds_common.service import Service
from plyodds_common.store import Store, store_key
from plyodds_common.tournament import RoundSheet, Tournament
from plyodds_ingest.replay import GameStep, MatchStep, Script

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 1
_UNPRICED_GAMES = 64  # enough to keep every engine fed
_PATIENCE_SECONDS = 60


class Ingest(Service):
    """At no `speed` it goes as fast as prices come back, with one ply of a game under way."""

    def __init__(self, bus: Bus, store: Store, script: Script, speed: float | None) -> None:
        self.script = script
        self.games_finished = 0
        self.now = script.start
        self._bus, self._store, self._speed = bus, store, speed
        self._feed = time.time_ns() // 10**6
        self._revision = 0
        self._finished = False
        self._began = 0.0
        self._sheet = script.before.rounds[-1] if script.before else RoundSheet()
        self._unpriced: dict[str, int] = {}  # the revision awaited, by game
        self._priced = asyncio.Event()
        if speed is None:
            bus.subscribe("ingest", start="now").on(topics.PRICES, self._on_price)

    @property
    def busy(self) -> bool:
        return not self._finished

    async def run(self) -> None:
        for snapshot in ("prices", "forecast", "projection", "signals"):  # of an earlier replay
            await self._store.delete(store_key(self.script.event, snapshot))
        await self._publish_status()
        if self.script.before:
            await self._publish_history(self.script.before)
        self._began = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._play())
            while True:
                await asyncio.sleep(_HEARTBEAT_SECONDS)
                await self._publish_status()

    async def _play(self) -> None:
        for step in self.script.steps:
            await self._wait_for(step)
            self.now = step.at
            if isinstance(step, GameStep):
                await self._publish_game(step)
            else:
                await self._publish_match(step)
        await self._wait_until_priced(None, most=0)
        await self._publish_status(finished=True)
        self._finished = True

    async def _wait_for(self, step: GameStep | MatchStep) -> None:
        if self._speed is not None:
            due = self._began + (step.at - self.script.start).total_seconds() / self._speed
            await asyncio.sleep(max(due - time.monotonic(), 0))
        elif isinstance(step, GameStep):
            await self._wait_until_priced(step.past.game, _UNPRICED_GAMES)
        else:
            for board in step.match.boards:
                await self._wait_until_priced(board.game, _UNPRICED_GAMES)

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
        ours = price.event == self.script.event and price.current
        if ours and price.revision >= self._unpriced.get(price.game, price.revision + 1):
            del self._unpriced[price.game]
            self._priced.set()

    async def _publish_history(self, tournament: Tournament) -> None:
        script = self.script
        field = self._round(0, RoundSheet(), script.earlier_ends[0]).model_copy(
            update={"name": script.name, "rules": tournament.rules, "teams": tournament.teams}
        )
        await self._bus.publish(topics.ROUNDS, field)
        times = [*script.earlier_ends[1:], script.start]
        for number, (sheet, at) in enumerate(zip(tournament.rounds, times, strict=True), start=1):
            await self._bus.publish(topics.ROUNDS, self._round(number, sheet, at))

    async def _publish_game(self, step: GameStep) -> None:
        game = Game(
            **self._stamp(step.at),
            **dict(step.known()),
            game=step.past.game,
            round=step.past.round,
            revision=self._next_revision(),
            result=step.result,
        )
        if self._speed is None:
            self._unpriced[game.game] = game.revision
        await self._bus.publish(topics.GAMES, game)
        self.games_finished += step.result != "*"

    async def _publish_match(self, step: MatchStep) -> None:
        if self.script.before:
            matches = (
                step.match if m.white == step.match.white else m for m in self._sheet.matches
            )
            self._sheet = self._sheet.model_copy(update={"matches": tuple(matches)})
            message = self._round(self.script.round, self._sheet, step.at)
            await self._bus.publish(topics.ROUNDS, message)

    async def _publish_status(self, finished: bool = False) -> None:
        script = self.script
        if self._speed is not None and self._began and not self._finished:
            elapsed = timedelta(seconds=(time.monotonic() - self._began) * self._speed)
            end = script.steps[-1].at if script.steps else script.start
            self.now = max(self.now, min(script.start + elapsed, end))
        status = Status(
            **self._stamp(self.now),
            source="replay",
            finished=finished or self._finished,
            paced=self._speed is not None,
            round=script.round,
            games=script.games,
            games_finished=self.games_finished,
            no_title_odds=script.no_title_odds,
        )
        await self._store.put(store_key(script.event, "status"), status.model_dump_json().encode())
        await self._bus.publish(topics.STATUS, status)

    def _round(self, number: int, sheet: RoundSheet, at: datetime) -> Round:
        return Round(
            **self._stamp(at),
            round=number,
            revision=self._next_revision(),
            latest_round=self.script.round,
            matches=sheet.matches,
            byes=sheet.byes,
            unpaired=sheet.unpaired,
            ranks=self.script.ranks if sheet is self._sheet and sheet.finished else sheet.ranks,
        )

    def _stamp(self, at: datetime) -> Stamp:
        return Stamp(
            event=self.script.event,
            feed=self._feed,
            origin=self.script.origin,
            event_time=at,
            observed_at=datetime.now(UTC),
        )

    def _next_revision(self) -> int:
        # From the wall clock, so that revisions keep rising across a restart.
        self._revision = max(self._revision + 1, time.time_ns() // 1000)
        return self._revision
