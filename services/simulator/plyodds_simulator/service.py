"""The simulator service: re-weights on each price, and simulates afresh on another thread."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar, TypeVarTuple

from plyodds_common.bus.base import Bus
from plyodds_common.bus.share import Share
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
from plyodds_common.runtime.service import SILENT_SECONDS, Service
from plyodds_common.settings import Settings
from plyodds_common.store.base import Store
from plyodds_common.store.keys import cache_key, saved_key, snapshot_key
from plyodds_simulator import metrics
from plyodds_simulator.formats.verify import check_pairings, same_ranks
from plyodds_simulator.live import jobs
from plyodds_simulator.live.cpu_budget import CpuBudget
from plyodds_simulator.live.known_rounds import KnownRounds
from plyodds_simulator.live.rate_limit import ForecastRateLimit
from plyodds_simulator.live.run_store import SavedRuns, load_runs, put_to_rest, save_runs, wakes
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
    heard_at: datetime  # when its latest news was made
    budget: CpuBudget = field(default_factory=lambda: CpuBudget(time.monotonic()))
    rate_limit: ForecastRateLimit = field(default_factory=ForecastRateLimit)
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
    def busy(self) -> bool:
        return bool(self.urgency or self.race.has_news or self.unforecast is not None)

    @property
    def unforecast(self) -> int | None:
        """The latest earlier moment that has no forecast."""
        tournament = self.race.tournament
        if not tournament or self.saved or self.race.revision == self.refused:
            return None
        earlier = min(tournament.completed + 1, len(tournament.rounds))
        return max(set(range(earlier)) - self.forecasted, default=None)


class Simulator(Service):
    """Keeps the title odds of the events that fall to it.

    Any number share the events. Each hears everything, and so can take over from any other.
    """

    def __init__(self, bus: Bus, store: Store, model: RatingsModel, settings: Settings) -> None:
        self._bus, self._store, self._model, self._settings = bus, store, model, settings
        self._events = LatestFeeds[_EventState]()
        self._threads = ThreadPoolExecutor(2, "simulator")  # one is for what-ifs
        self._known, self._rerun_after = KnownRounds(), timedelta(seconds=settings.rerun_seconds)
        self._following = asyncio.Lock()
        self._news, self._odds_moved = asyncio.Event(), asyncio.Event()
        self._reshared = asyncio.Event()
        self._working, self._cpu_seconds = 0, 0.0
        bus.subscribe("simulator-rounds", start="beginning").on(topics.ROUNDS, self._on_round)
        watchlists = bus.subscribe("simulator-watchlists", start="beginning")
        watchlists.on(topics.WATCHLISTS, self._on_watchlist)
        bus.subscribe("simulator", start="now").on(topics.PRICES, self._on_price)
        self._member = bus.subscribe("simulator", on_rebalance=self._keep).sharing(topics.EVENTS)
        bus.subscribe("simulator-requests").on(topics.REQUESTS, self._on_request)

    @property
    def busy(self) -> bool:
        return self._working > 0 or any(each.busy for each in self._events.values())

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._publish_forecasts())
            tasks.create_task(self._reassure())
            tasks.create_task(self._take_over_events())
            tasks.create_task(self._let_silent_events_rest())
            while True:
                self._news.clear()
                self._working += 1
                worked = [await self._do_next(each) for each in self._ours()]
                self._working -= 1
                if not any(worked):
                    await (asyncio.sleep(_RECHECK_SECONDS) if self.busy else self._news.wait())

    async def _on_round(self, message: Round) -> None:
        self._known.take_round(message)
        if race := await self._race(message):
            race.on_round(message)
            self._wake()

    async def _on_watchlist(self, watchlist: Watchlist) -> None:
        self._known.take_watchlist(watchlist)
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
        followed, latest = self._events.get(request.event), self._known.latest(request.event)
        race = followed.race if followed else None
        if latest and not followed:  # it is another's, or at rest
            race = await self._known.race(self._store, latest, self._rerun_after)
        loop = asyncio.get_running_loop()  # it is not charged to the budget for fresh runs
        try:
            answer = WhatIf.of(request, race).answer
            reply = await loop.run_in_executor(
                self._threads, answer, self._model, self._settings.seed
            )
        except InputError as error:
            reply = Reply(**request.stamp(), id=request.id, error=str(error))
        await self._bus.publish(topics.REPLIES, reply)

    def _wake(self) -> None:
        self._news.set()
        self._odds_moved.set()

    def _ours(self) -> list[_EventState]:
        """None in a rebalance, until it is known which they are."""
        return [each for event, each in self._events.items() if event in self._member.share]

    def _speaks_for(self, followed: _EventState) -> bool:
        """It may have gone to another while a run was being made."""
        return self._events.get(followed.race.stamp["event"]) is followed

    def _keep(self, _: Share) -> None:
        for event in [each for each in self._events if each not in self._member.share]:
            self._let_go(event)
            for name in ("forecast", "projection"):
                self._store.disown(snapshot_key(event, name))
        self._reshared.set()

    def _let_go(self, event: str) -> None:
        self._events.drop(event)
        metrics.EFFECTIVE_RUNS.remove(event)
        metrics.CPU.remove(event)

    async def _take_over_events(self) -> None:
        while True:
            await self._reshared.wait()
            self._reshared.clear()
            for latest in filter(None, map(self._known.latest, self._known.events())):
                await self._race(latest)
            self._wake()

    async def _let_silent_events_rest(self) -> None:
        """Neither we nor a later simulator take such an event up again, until it has news."""
        while True:
            await asyncio.sleep(SILENT_SECONDS / 30)
            async with self._following:
                for followed in self._ours():
                    silence = datetime.now(UTC) - followed.heard_at
                    if silence.total_seconds() > SILENT_SECONDS and not followed.busy:
                        self._let_go(event := followed.race.stamp["event"])
                        await put_to_rest(self._store, event, followed.heard_at)

    async def _race(self, message: Message) -> TitleRace | None:
        """None unless its event is ours and awake, and its feed is the latest."""
        event = message.event
        async with self._following:
            ours = event in self._events or event in self._member.share
            if ours and self._events.is_new(event, message) and await wakes(self._store, message):
                self._events.start(event, message.feed, await self._follow(message))
        if known := self._events.of(event, message):
            known.heard_at = max(known.heard_at, message.produced_at)
        return known.race if known else None

    async def _follow(self, message: Message) -> _EventState:
        """Start on an event, with whatever its last owner left in the store."""
        done = await self._store.get_all(saved_key(message.event, "runs:forecasted"))
        forecasted = {int(number) for number, feed in done.items() if int(feed) == message.feed}
        saved = await load_runs(self._store, message.event)
        race = await self._known.race(self._store, message, self._rerun_after)
        saved = saved if saved and saved.feed >= message.feed else None
        return _EventState(race, saved, forecasted, message.produced_at)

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
            elif followed.budget.allows(urgency, now) and not gives_way:
                followed.history_is_due = True
                await self._run_afresh(followed)
            elif earlier is not None and (
                between_rounds or followed.budget.allows(RerunUrgency.ROUTINE, now)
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
        followed.budget.spend(self._cpu_seconds - used, time.monotonic(), urgency)
        if self._speaks_for(followed):
            metrics.CPU.labels(followed.race.stamp["event"]).inc(self._cpu_seconds - used)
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
        if not (race.adopt(inputs, scenario, runs, fresh.bets) and self._speaks_for(followed)):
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
        if self._speaks_for(followed):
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
        seconds = None
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._odds_moved.wait()
            self._odds_moved.clear()
            waits = []
            for followed in self._ours():
                race, rate_limit = followed.race, followed.rate_limit
                if not race.pressing:
                    continue
                now, for_a_move = time.monotonic(), race.moved_by_play
                if wait := rate_limit.wait(now, for_a_move):
                    waits.append(wait)
                else:
                    rate_limit.note_forecast(now, for_a_move)
                    self._working += 1
                    await self._publish(followed, race.forecast())
                    self._working -= 1
            seconds = min(waits, default=None)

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
            metrics.EFFECTIVE_RUNS.set(forecast.event, forecast.effective_runs)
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
