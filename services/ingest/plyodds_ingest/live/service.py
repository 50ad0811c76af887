"""The live source: follows a broadcast and an official record, and publishes what changes."""

import asyncio
import logging
import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from plyodds_common.bus.base import Bus
from plyodds_common.errors import InputError
from plyodds_common.messages import ORPHANED, Origin, Status
from plyodds_common.store.base import Store
from plyodds_common.store.keys import snapshot_key
from plyodds_common.tournament.checks import why_no_title_odds
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_ingest.event.birth_years import BirthYears
from plyodds_ingest.event.loader import Event, build_event
from plyodds_ingest.event.overrides import Overrides
from plyodds_ingest.games.repairs import Repair
from plyodds_ingest.games.tracker import GameObservation, GameTracker, GameUpdate
from plyodds_ingest.http import SourceError
from plyodds_ingest.lichess.client import Lichess
from plyodds_ingest.lichess.follower import Follower
from plyodds_ingest.lichess.rounds import FollowedRound
from plyodds_ingest.live.broadcast_state import BroadcastState, Relayed
from plyodds_ingest.live.official import Official
from plyodds_ingest.live.problems import Problems
from plyodds_ingest.live.reconcile import ReconciledEvent, Reconciler
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.to_tournament import why_not_an_olympiad
from plyodds_ingest.settings import SourceSettings
from plyodds_ingest.source import HEARTBEAT_SECONDS, Source
from plyodds_ingest.tables.squads import PlayerList, read_player_list, with_players

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.2  # an opening dump is joined in a few pieces, not game by game
_AGES_RETRY_SECONDS = 1800


class LiveSource(Source):
    """A move goes straight out. Any other news redraws the whole picture, on another thread."""

    def __init__(
        self,
        bus: Bus,
        store: Store,
        event: str,
        path: Path | None,
        file: EventFile,
        settings: SourceSettings,
    ) -> None:
        origin: Origin = "synthetic" if file.synthetic else "live"
        super().__init__(bus, store, event, file.name or event, origin, GameTracker())
        self._official, self._relay = Official(path, file, settings), BroadcastState()
        self._lichess = Lichess(settings)
        self._follower = Follower(self._lichess, file.lichess, settings, self)
        self._ages = BirthYears(settings)
        self._listed_ages = (
            read_player_list(file.birth_years, "birth_year", file.aliases)
            if file.birth_years
            else PlayerList([])
        )
        self._problems = Problems("joining")
        self._reconciled, self._reconciler = ReconciledEvent(), self._new_joiner()
        self._known: Tournament | None = None
        self._no_title_odds: str | None = "its rounds are still being read"
        self._warned: set[str] = set()
        self._sent: dict[int, object] = {}  # by round
        self._stale, self._redrawn = asyncio.Event(), asyncio.Event()
        self._turn = asyncio.Lock()
        self._drawing = self._done = self._was_caught_up = self._team_matches = False

    @property
    def busy(self) -> bool:
        return not self._done

    def status(self) -> Status:
        tournament, follower = self._reconciled.tournament, self._follower
        number = follower.number or (len(tournament.rounds) if tournament else 0)
        games = [each for each in self.tracker.shown.values() if ORPHANED not in each.play.flags]
        settled = not self._drawing and not self._stale.is_set()
        official = self._official.event and self._official.event.tournament
        awaited = bool(official and official.completed < official.rules.rounds)
        given_delay = self._official.file.delay
        return self._status(
            source="lichess",
            alive=follower.alive and self._official.ready.is_set(),
            finished=follower.finished and settled and not awaited,
            delay_seconds=follower.delay if given_delay is None else given_delay,
            starts_at=follower.next_start,
            round=number,
            games=sum(each.round == number for each in games),
            games_finished=sum(each.round == number and each.result != "*" for each in games),
            no_title_odds=self._no_title_odds,
            problems=follower.problems.current + self._official.problems + self._problems.current,
        )

    async def run(self) -> None:
        await self._store.delete(snapshot_key(self.event, "prices"))
        async with self._lichess, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._beat())
            tasks.create_task(self._official.run(self._stale.set))
            await self._official.ready.wait()  # it gives the games their ids
            tasks.create_task(self._follower.run())
            tasks.create_task(self._look_up_ages())
            while True:
                await self._stale.wait()
                self._stale.clear()
                self._drawing = True
                await self._reconcile_again()
                self._drawing = False
                self._redrawn.set()
                await asyncio.sleep(_GATHER_SECONDS)

    async def on_games(
        self, followed: FollowedRound, games: list[PgnGame], asked_at: float | None
    ) -> bool:
        seen, any_news = datetime.now(UTC), False
        for game in games:
            if news := self._relay.take(followed, game, asked_at, time.monotonic()):
                any_news, relayed = True, news.relayed
                if news.fault:
                    log.warning("%s - %s: %s", game.white.name, game.black.name, news.fault)
                if not news.moves_only or relayed.id not in self._reconciled.seats:
                    self._stale.set()
                if news.same_players and relayed.play and relayed.id in self._reconciled.seats:
                    async with self._turn:
                        await self._show(self._entered(relayed), seen)
        return any_news

    def lacks_results(self, number: int) -> bool:
        event = self._official.event
        if event:
            rounds = event.tournament.rounds if event.tournament else None
            return rounds is not None and not (
                number <= len(rounds) and rounds[number - 1].finished
            )
        return bool(self._official.file.format or self._team_matches)

    async def _beat(self) -> None:
        while True:
            if self._relay.retire(set(self._follower.rounds)):
                self._stale.set()
            if self._follower.caught_up != self._was_caught_up:
                self._was_caught_up = self._follower.caught_up
                self._stale.set()
            async with self._turn:
                await self._show(self.tracker.release(self._tick()))
                finished = self.status().finished
                await self._publish_status()
            self._done = finished
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _reconcile_again(self) -> None:
        reconciler, seen = self._new_joiner(), datetime.now(UTC)
        games = [replace(each) for each in self._follower.in_order(self._relay.games.values())]
        reconciled = await asyncio.to_thread(
            self._reconcile, reconciler, games, set(self.tracker.shown)
        )
        async with self._turn:
            self._reconciled, self._reconciler = reconciled, reconciler
            self._tick()
            if reconciled.tournament and not self._no_title_odds:
                await self._publish_changes(reconciled.tournament)
            await self._show(self._updates(reconciled), seen)
        self._report_unmatched(reconciled)

    def _reconcile(
        self, reconciler: Reconciler, games: list[Relayed], published: set[str]
    ) -> ReconciledEvent:
        event = self._official.event
        reason = self._no_title_odds
        if event is None and games and not self._team_matches:
            self._team_matches = not why_not_an_olympiad([each.game for each in games])
        if event is None and games and self._was_caught_up and self._follower.caught_up:
            try:
                event = self._event_of(games)
            except InputError as error:
                reason = str(error)
        if event:
            known, reason = event.tournament, event.unsupported
            self._known = known and with_players(known, reconciler.with_age)
        reconciled = reconciler.reconciled(
            self._known, self._official.event is not None, games, published
        )
        reason = why_no_title_odds(reconciled.tournament) if reconciled.tournament else reason
        if reason != self._no_title_odds:
            log.info(f"No title odds: {reason}" if reason else "There are title odds")
        self._no_title_odds = reason
        return reconciled

    def _event_of(self, games: list[Relayed]) -> Event:
        """From the broadcast alone. `games` are given the tournament's names and round numbers."""
        regular = [each for each in games if each.regular]
        own = [replace(each.game, number=place) for place, each in enumerate(regular, start=1)]
        event = build_event(Path(self.name), self._official.file.without_sources(), own)
        scoring = {game.number for game in event.seats.values()}
        for each, game in zip(regular, event.games, strict=True):
            each.game, each.round = game, game.round_and_table[0] or each.round
            if event.tournament and not event.tournament.rules.is_swiss:
                each.regular = game.number in scoring
        for warning in (each for each in event.warnings if each not in self._warned):
            log.warning("%s", warning)
        self._warned.update(event.warnings)
        return event

    def _updates(self, reconciled: ReconciledEvent) -> list[GameUpdate]:
        tracker, games = self.tracker, self._relay.games
        updates = [
            u for name in reconciled.seats if games[name].play for u in self._entered(games[name])
        ]
        for place in reconciled.unrelayed:
            updates += tracker.enter(self._reconciler.report(place, None), self.now)
        for name in reconciled.swapped:
            tracker.repairs.note(name, [Repair.SWAPPED_COLOURS])
        for name in reconciled.orphans:
            tracker.repairs.note(name, [Repair.ORPHANED_BOARD])
        in_use = {place.game for place in (*reconciled.seats.values(), *reconciled.unrelayed)}
        rounds = {place.round for place in (*reconciled.seats.values(), *reconciled.unrelayed)}
        tracker.forget(lambda update: update.round not in rounds)
        for left in [each for name, each in tracker.shown.items() if name not in in_use]:
            if left.result == "*":
                play = left.play.model_copy(update={"flags": (ORPHANED,)})
                updates += tracker.enter(GameObservation(left.game, left.round, play), self.now)
        return updates

    def _entered(self, relayed: Relayed) -> list[GameUpdate]:
        place = self._reconciled.seats[relayed.id]
        self.tracker.repairs.note(place.game, relayed.repairs)
        return self.tracker.enter(self._reconciler.report(place, relayed), self._tick())

    async def _show(self, updates: list[GameUpdate], seen: datetime | None = None) -> None:
        await self._publish_games(self._games(updates, seen))

    async def _publish_changes(self, tournament: Tournament) -> None:
        latest = len(tournament.rounds)
        field = (tournament.rules, tournament.teams, self._sent.keys() - range(latest + 1))
        if self._sent.get(0) != field:
            await self._publish_field(tournament, self.now)
        sheets: dict[int, RoundSheet] = dict(enumerate(tournament.rounds, start=1))
        for number, sheet in sheets.items():
            if self._sent.get(number) != sheet:
                await self._publish_round(number, sheet, latest, self.now)
        self._sent = {0: (tournament.rules, tournament.teams, set()), **sheets}

    def _report_unmatched(self, reconciled: ReconciledEvent) -> None:
        strays = [
            f"{e.game.white.name} - {e.game.black.name}" for e in reconciled.unmatched if e.play
        ]
        unused = self._reconciler.overrides.unused(reconciled.tournament, self.tracker.shown)
        for subject, names in (
            ("games that fit no board, and so move no title odds (see `aliases`)", strays),
            ("overrides that name no game or match", unused if self._was_caught_up else []),
        ):
            if names:
                more = f" and {len(names) - 3} more" * (len(names) > 3)
                self._problems.begin(subject, f"There are {subject}: {', '.join(names[:3])}{more}")
            else:
                self._problems.end(subject)

    async def _look_up_ages(self) -> None:
        while True:
            await self._redrawn.wait()
            self._redrawn.clear()
            players = [p for e in self.tracker.shown.values() for p in (e.play.white, e.play.black)]
            players += [
                p for team in (self._known.teams if self._known else ()) for p in team.squad
            ]
            if self._was_caught_up and (lacking := self._ages.lacking(players)):
                try:
                    await self._ages.look_up(lacking, self._lichess)
                except SourceError as error:
                    log.warning("Ages are left out, as %s", error)
                    await asyncio.sleep(_AGES_RETRY_SECONDS)
                self._stale.set()

    def _new_joiner(self) -> Reconciler:
        file = self._official.file
        return Reconciler(
            file.aliases,
            Overrides.of(file.overrides),
            lambda player: self._ages.with_age(self._listed_ages.with_age(player)),
        )

    def _tick(self) -> datetime:
        self.now = max(self.now, datetime.now(UTC))
        return self.now
