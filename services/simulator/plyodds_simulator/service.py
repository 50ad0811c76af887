"""The simulator service: re-weights on each price, and simulates afresh on another thread."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TypeVar, TypeVarTuple

from plyodds_common.bus.base import Bus
from plyodds_common.contracts import Bet
from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.messages import (
    Forecast,
    Message,
    Price,
    Reply,
    Request,
    Round,
    State,
    Watchlist,
    topics,
)
from plyodds_common.messages.ordering import LatestFeeds
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.runtime.service import Service
from plyodds_common.settings import Settings
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, saved_key, snapshot_key
from plyodds_simulator import metrics
from plyodds_simulator.formats.verify import check_pairings, same_ranks
from plyodds_simulator.live import jobs
from plyodds_simulator.live.cpu_budget import CpuBudget
from plyodds_simulator.live.rate_limit import ForecastRateLimit
from plyodds_simulator.live.run_store import SavedRuns, load_runs, save_runs
from plyodds_simulator.live.title_race import RerunUrgency, TitleRace
from plyodds_simulator.live.what_if import WhatIf
from plyodds_simulator.model.scenario import Scenario

log = logging.getLogger(__name__)
T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_REASSURE_SECONDS = 10  # prices that change nothing still get a forecast, to show that it holds
_RECHECK_SECONDS = 0.25
_BACKFILL_SHARE = 5  # earlier rounds get a fifth of the runs


@dataclass
class _EventState:
    race: TitleRace
    saved: SavedRuns | None  # from before a restart, until the rounds are back
    forecasted: set[int]  # the rounds after which a forecast has gone out
    checked: set[int] = field(default_factory=set)
    unsettled: set[Bet] = field(default_factory=set)  # those that have been warned of
    warm: bool = False  # the code for its format is compiled
    refused: int = 0  # the revision that could not be simulated
    unanswered: bool = False  # a price has come since the last forecast
    answered_at: float = 0
    history_is_due: bool = False  # earlier rounds take turns with routine runs

    @property
    def urgency(self) -> RerunUrgency:
        race = self.race
        behind = self.saved is not None and race.revision < self.saved.revision
        return RerunUrgency.NONE if behind or race.revision == self.refused else race.urgency

    @property
    def unforecast(self) -> int | None:
        """The latest earlier moment that has no forecast."""
        tournament = self.race.tournament
        if not tournament or self.saved or self.race.revision == self.refused:
            return None
        earlier = min(tournament.completed + 1, len(tournament.rounds))
        return max(set(range(earlier)) - self.forecasted, default=None)


class Simulator(Service):
    """Keeps the title odds of every event whose rounds are published."""

    def __init__(self, bus: Bus, store: Store, model: RatingsModel, settings: Settings) -> None:
        self._bus, self._store, self._model, self._settings = bus, store, model, settings
        self._events = LatestFeeds[_EventState]()
        self._threads = ThreadPoolExecutor(2, "simulator")  # one is for what-ifs
        self._budget = CpuBudget(time.monotonic())
        self._following = asyncio.Lock()
        self._news, self._odds_moved = asyncio.Event(), asyncio.Event()
        self._working, self._cpu_seconds = 0, 0.0
        bus.subscribe("simulator-rounds", start="beginning").on(topics.ROUNDS, self._on_round)
        watchlists = bus.subscribe("simulator-watchlists", start="beginning")
        watchlists.on(topics.WATCHLISTS, self._on_watchlist)
        bus.subscribe("simulator").on(topics.PRICES, self._on_price)
        bus.subscribe("simulator-requests").on(topics.REQUESTS, self._on_request)

    @property
    def busy(self) -> bool:
        return self._working > 0 or any(
            each.urgency or each.race.has_news or each.unforecast is not None
            for each in self._events.values()
        )

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._publish_forecasts())
            tasks.create_task(self._reassure())
            while True:
                self._news.clear()
                self._working += 1
                worked = [await self._do_next(each) for each in list(self._events.values())]
                self._working -= 1
                if not any(worked):
                    await (asyncio.sleep(_RECHECK_SECONDS) if self.busy else self._news.wait())

    async def _on_round(self, message: Round) -> None:
        if race := await self._race(message):
            race.on_round(message)
            self._wake()

    async def _on_watchlist(self, watchlist: Watchlist) -> None:
        if race := await self._race(watchlist):
            race.on_watchlist(watchlist)
            self._wake()

    async def _on_price(self, price: Price) -> None:
        if race := await self._race(price):
            race.on_price(price)
            self._events[price.event].unanswered |= price.current
            self._wake()

    async def _on_request(self, request: Request) -> None:
        if request.watch is not None:
            return
        followed = self._events.get(request.event)
        loop = asyncio.get_running_loop()  # it is not charged to the budget for fresh runs
        try:
            answer = WhatIf.of(request, followed.race if followed else None).answer
            reply = await loop.run_in_executor(
                self._threads, answer, self._model, self._settings.seed
            )
        except InputError as error:
            reply = Reply(**request.stamp(), id=request.id, error=str(error))
        await self._bus.publish(topics.REPLIES, reply)

    def _wake(self) -> None:
        self._news.set()
        self._odds_moved.set()

    async def _race(self, message: Message) -> TitleRace | None:
        """None for a message of a feed that has been replaced."""
        async with self._following:
            if self._events.is_new(message.event, message):
                self._events.start(message.event, message.feed, await self._follow(message))
        known = self._events.of(message.event, message)
        return known.race if known else None

    async def _follow(self, message: Message) -> _EventState:
        """Start on an event, with whatever the store holds from before a restart."""
        race = TitleRace(message.stamp(), timedelta(seconds=self._settings.rerun_seconds))
        latest = await self._store.get_all(snapshot_key(message.event, "prices"))
        for price in map(Price.model_validate_json, latest.values()):
            if price.feed == message.feed:
                race.on_price(price)
        done = await self._store.get_all(saved_key(message.event, "runs:forecasted"))
        forecasted = {int(number) for number, feed in done.items() if int(feed) == message.feed}
        saved = await load_runs(self._store, message.event)
        return _EventState(
            race, saved if saved and saved.feed >= message.feed else None, forecasted
        )

    async def _do_next(self, followed: _EventState) -> bool:
        if not followed.warm and (known := followed.race.tournament):
            await self._on_thread(jobs.warm_up, self._model, known.rules)  # outside the budget
            followed.warm = True
        urgency, earlier, now = followed.urgency, followed.unforecast, time.monotonic()
        tournament = followed.race.tournament
        between_rounds = tournament is not None and not tournament.under_way
        gives_way = (
            urgency == RerunUrgency.ROUTINE and earlier is not None and followed.history_is_due
        )
        used = self._cpu_seconds
        try:
            if urgency and followed.saved:
                await self._resume(followed, followed.saved)
            elif earlier is not None and not followed.forecasted and not between_rounds:
                await self._backfill(followed, earlier, self._settings.runs)  # the opening odds
            elif self._budget.allows(urgency, now) and not gives_way:
                followed.history_is_due = True
                await self._run_afresh(followed)
            elif earlier is not None and (
                between_rounds or self._budget.allows(RerunUrgency.ROUTINE, now)
            ):
                followed.history_is_due = False
                await self._backfill(followed, earlier, self._settings.runs // _BACKFILL_SHARE)
            else:
                return False
        except Exception as error:  # bad rounds must not stop the other events
            if isinstance(error, UnreachableError):
                raise
            log.warning(
                "%s: %s",
                followed.race.stamp["event"],
                error,
                exc_info=not isinstance(error, InputError),
            )
            followed.refused = followed.race.revision
        self._budget.spend(self._cpu_seconds - used, time.monotonic(), urgency)
        self._odds_moved.set()
        return True

    async def _resume(self, followed: _EventState, saved: SavedRuns) -> None:
        followed.saved = None
        inputs = followed.race.inputs()
        if (saved.feed, saved.fingerprint) == (inputs.stamp["feed"], inputs.fingerprint):
            scenario = await self._on_thread(Scenario.of, inputs.tournament, self._model)
            if scenario.state.live:  # the runs missed whatever came meanwhile
                inputs = replace(inputs, results=-1, news=-1)
            followed.race.adopt(inputs, scenario, saved.runs)

    async def _run_afresh(self, followed: _EventState) -> None:
        race = followed.race
        inputs, revision = race.inputs(), race.revision
        with metrics.SIMULATIONS.time():
            fresh = await self._on_thread(jobs.fresh_run, inputs, self._model, self._settings)
        scenario, runs = fresh.simulation.scenario, fresh.simulation.runs
        if not race.adopt(inputs, scenario, runs, fresh.bets):
            return
        self._odds_moved.set()
        event, feed = inputs.stamp["event"], inputs.stamp["feed"]
        if fresh.joint:
            await self._bus.publish(topics.OUTCOMES, fresh.joint)
            await self._store.put(
                cache_key(event, "outcomes"), fresh.joint.model_dump_json().encode()
            )
        for bet, why in fresh.simulation.refused.items():
            if not bet.game and bet not in followed.unsettled:
                followed.unsettled.add(bet)
                log.warning("%s: %s cannot be valued: %s", event, bet, why)
        await save_runs(self._store, event, SavedRuns(feed, revision, inputs.fingerprint, runs))
        projection = fresh.projection.model_dump_json().encode()
        await self._store.put(snapshot_key(event, "projection"), projection)
        await self._bus.publish(topics.PROJECTIONS, fresh.projection)
        await self._bus.publish(topics.FOCUS, fresh.focus)
        self._check_rules(followed)

    async def _backfill(self, followed: _EventState, after: int, runs: int) -> None:
        race = followed.race
        assert race.tournament
        arguments = (race.tournament.after_round(after), race.rounds[after].stamp(), self._model)
        forecast = await self._on_thread(
            jobs.earlier_forecast, *arguments, runs, self._settings.seed
        )
        await self._publish(followed, forecast)
        race.announce_again()  # so that the last forecast on the topic is the current one

    def _check_rules(self, followed: _EventState) -> None:
        """Hold our rules up against each newly published pairing and ranking."""
        tournament, event = followed.race.tournament, followed.race.stamp["event"]
        number = len(tournament.rounds) if tournament else 0
        if not (tournament and number and tournament.rules.has_teams) or tournament.missing:
            return
        if number not in followed.checked:
            followed.checked.add(number)
            found = check_pairings(tournament, number)
            metrics.RULES_AGREEMENT.labels("pairings").set(
                found.same_opponents / max(found.matches, 1)
            )
            log.info(
                "%s: our rules give %d of round %d's %d matches",
                event,
                found.same_opponents,
                number,
                found.matches,
            )
        done = tournament.completed
        if done and (ranks := tournament.rounds[done - 1].ranks):
            agreement = same_ranks(tournament, done, ranks) / len(ranks)
            metrics.RULES_AGREEMENT.labels("ranks").set(agreement)

    async def _publish_forecasts(self) -> None:
        rate_limit = ForecastRateLimit()
        while True:
            await self._odds_moved.wait()
            self._odds_moved.clear()
            moved = [each for each in self._events.values() if each.race.pressing]
            by_play = any(each.race.moved_by_play for each in moved)
            if moved and (seconds := rate_limit.wait(time.monotonic(), by_play)):
                asyncio.get_running_loop().call_later(seconds, self._odds_moved.set)
            elif moved:
                rate_limit.note_forecast(time.monotonic())
                self._working += 1
                for followed, forecast in [(each, each.race.forecast()) for each in moved]:
                    await self._publish(followed, forecast)
                self._working -= 1
                await asyncio.sleep(rate_limit.wait(time.monotonic(), for_a_move=True))

    async def _reassure(self) -> None:
        while True:
            await asyncio.sleep(_REASSURE_SECONDS / 10)
            for each in self._events.values():
                owed = each.unanswered or each.race.has_news
                if owed and time.monotonic() - each.answered_at > _REASSURE_SECONDS:
                    each.race.announce_again()
                    self._odds_moved.set()

    async def _publish(self, followed: _EventState, forecast: Forecast) -> None:
        if not forecast.backfill:
            followed.unanswered, followed.answered_at = False, time.monotonic()
            metrics.EFFECTIVE_RUNS.set(forecast.effective_runs)
            latest = forecast.model_dump_json().encode()
            await self._store.put(snapshot_key(forecast.event, "forecast"), latest)
        await self._bus.publish(topics.FORECASTS, forecast)
        after, live = State.parse(forecast.state)
        if not live:
            followed.forecasted.add(after)
            key = saved_key(forecast.event, "runs:forecasted")
            await self._store.put_field(key, str(after), str(forecast.feed).encode())

    async def _on_thread(self, job: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        def timed() -> tuple[T, float]:
            began = time.thread_time()
            return job(*arguments), time.thread_time() - began

        done, seconds = await asyncio.get_running_loop().run_in_executor(self._threads, timed)
        self._cpu_seconds += seconds
        return done
