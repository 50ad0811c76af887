"""The live source: follows a broadcast and an official record, and publishes what changes."""

import asyncio
import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from plyodds_common.bus.base import Bus
from plyodds_common.messages import ORPHANED, Origin, Status
from plyodds_common.store.base import Store
from plyodds_common.store.keys import snapshot_key
from plyodds_common.tournament.checks import what_odds_lack, why_no_title_odds
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_ingest.event.birth_years import BirthYears
from plyodds_ingest.event.overrides import Overrides
from plyodds_ingest.games.repairs import Repair
from plyodds_ingest.games.tracker import GameObservation, GameTracker, GameUpdate
from plyodds_ingest.http import SourceError
from plyodds_ingest.lichess.client import Lichess
from plyodds_ingest.lichess.follower import Follower
from plyodds_ingest.lichess.rounds import FollowedRound
from plyodds_ingest.lichess.wire import TourRound
from plyodds_ingest.live.broadcast_state import BroadcastState, Relayed
from plyodds_ingest.live.known_tournament import KnownTournament
from plyodds_ingest.live.official import OfficialSource
from plyodds_ingest.live.problems import Problems
from plyodds_ingest.live.reconcile import ReconciledEvent, Reconciler
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.settings import SourceSettings
from plyodds_ingest.source import HEARTBEAT_SECONDS, Source
from plyodds_ingest.tables.squads import PlayerList, read_player_list

log = logging.getLogger(__name__)

_GATHER_SECONDS = 0.2  # an opening dump is reconciled in a few pieces, not game by game
_AGES_RETRY_SECONDS = 1800


class LiveSource(Source):
    """The feed of a running event.

    A move is published at once. Any other news has the whole event reconciled, on another thread.
    """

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
        self._official, self._broadcast = OfficialSource(path, file, settings), BroadcastState()
        self._lichess = Lichess(settings)
        self._follower = Follower(self._lichess, file.lichess, settings, self)
        self._ages = BirthYears(settings)
        self._listed_ages = (
            read_player_list(file.birth_years, "birth_year", file.aliases)
            if file.birth_years
            else PlayerList([])
        )
        self._problems = Problems("joining")
        self._reconciled, self._reconciler = ReconciledEvent(), self._new_reconciler()
        self._known = KnownTournament()
        self._no_title_odds = self._known.why_none
        self._warned: set[str] = set()
        self._sent: dict[int, object] = {}  # by round
        self._needs_reconciling, self._just_reconciled = asyncio.Event(), asyncio.Event()
        self._moved: dict[str, datetime] = {}  # games to publish, and when their news came
        self._publishing, self._any_moved = asyncio.Lock(), asyncio.Event()
        self._reconciling = self._done = self._was_caught_up = False

    @property
    def busy(self) -> bool:
        return not self._done

    def status(self) -> Status:
        tournament, follower = self._reconciled.tournament, self._follower
        number = follower.number or (len(tournament.rounds) if tournament else 0)
        if tournament and tournament.rounds and self._official.file.has_ties:
            number = len(tournament.rounds)  # a broadcast has rounds of its own for a tie's games
        games = [each for each in self.tracker.shown.values() if ORPHANED not in each.play.flags]
        settled = not (self._reconciling or self._needs_reconciling.is_set() or self._moved)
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
        if not self.resumed:
            await self._store.delete(snapshot_key(self.event, "prices"))
        async with self._lichess, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._send_heartbeats())
            tasks.create_task(self._official.run(self._needs_reconciling.set))
            await self._official.ready.wait()  # it gives the games their ids
            tasks.create_task(self._publish_moves())
            tasks.create_task(self._follower.run())
            tasks.create_task(self._look_up_ages())
            while True:
                await self._needs_reconciling.wait()
                self._needs_reconciling.clear()
                self._reconciling = True
                if not self._awaits_earlier_rounds():
                    await self._reconcile_again()
                self._reconciling = False
                self._just_reconciled.set()
                await asyncio.sleep(_GATHER_SECONDS)

    async def on_games(
        self, followed: FollowedRound, games: list[PgnGame], asked_at: float | None
    ) -> bool:
        seen, any_news = datetime.now(UTC), False
        for game in games:
            if news := self._broadcast.take(followed, game, asked_at, time.monotonic()):
                any_news, relayed = True, news.relayed
                if news.fault:
                    log.warning("%s - %s: %s", game.white.name, game.black.name, news.fault)
                if not news.moves_only or relayed.id not in self._reconciled.seats:
                    self._needs_reconciling.set()
                if news.same_players:
                    self._moved.setdefault(relayed.id, seen)
                    self._any_moved.set()
        return any_news

    async def _publish_moves(self) -> None:
        """All that have come meanwhile go together, or a burst would leave us ever further behind.

        Each is as it stands once the lock is ours, since an export may have overtaken it.
        """
        while True:
            await self._any_moved.wait()
            async with self._publishing:
                moved, self._moved, games = self._moved, {}, []
                self._any_moved.clear()
                for name, seen in moved.items():
                    relayed = self._broadcast.games.get(name)
                    if relayed and relayed.play and name in self._reconciled.seats:
                        games += self._games(self._updates_of(relayed), seen)
                await self._publish_games(games)

    def lacks_results(self, past: TourRound) -> bool:
        event, number = self._official.event, past.number
        if not past.regular:
            return self._official.file.has_ties
        if event:
            rounds = event.tournament.rounds if event.tournament else None
            return rounds is not None and not (
                number <= len(rounds) and rounds[number - 1].finished
            )
        return bool(self._official.file.states_rules or self._known.team_matches)

    async def _send_heartbeats(self) -> None:
        while True:
            if self._broadcast.retire(set(self._follower.rounds)):
                self._needs_reconciling.set()
            if self._follower.caught_up != self._was_caught_up:
                self._was_caught_up = self._follower.caught_up
                self._needs_reconciling.set()
            async with self._publishing:
                await self._publish_updates(self.tracker.release(self._advance_clock()))
                finished = self.status().finished
                await self._publish_status()
            self._done = finished
            await asyncio.sleep(HEARTBEAT_SECONDS)

    def _awaits_earlier_rounds(self) -> bool:
        """A game's round and speed may follow from them, and a game keeps its first round."""
        starting = not (self._reconciled.seats or self._was_caught_up or self._official.event)
        return starting and self._official.file.has_ties and not self._follower.problems.current

    async def _reconcile_again(self) -> None:
        """The other thread works on copies, and its answer is taken up under the lock."""
        reconciler, seen = self._new_reconciler(), datetime.now(UTC)
        games = [replace(each) for each in self._follower.in_order(self._broadcast.games.values())]
        event, file, before = self._official.event, self._official.file, self._known
        caught_up = self._was_caught_up and self._follower.caught_up
        published = set(self.tracker.shown)

        def reconcile() -> tuple[KnownTournament, ReconciledEvent, str | None]:
            known = (
                before.from_event(event, reconciler.with_age)
                if event
                else before.from_broadcast(self.name, file, games, caught_up, reconciler.with_age)
            )
            joined = reconciler.reconciled(known, event is not None, games, published)
            reason = why_no_title_odds(joined.tournament) if joined.tournament else known.why_none
            return known, joined, reason

        known, reconciled, reason = await asyncio.to_thread(reconcile)
        async with self._publishing:
            if reason != self._no_title_odds:
                log.info(f"No title odds: {reason}" if reason else "There are title odds")
            self._known, self._no_title_odds = known, reason
            self._reconciled, self._reconciler = reconciled, reconciler
            self._advance_clock()
            if reconciled.tournament and not reason:
                await self._publish_changes(reconciled.tournament)
            await self._publish_updates(self._updates(reconciled), seen)
            await self._publish_updates(self._with_new_context())
            if event and known.tournament:
                unmatched = {each.id for each in reconciled.unmatched}
                self._broadcast.forget(reconciled.rounds_wholly_in(known.tournament), but=unmatched)
        self._warn_once(known.warnings)
        self._report_unmatched(reconciled)

    def _warn_once(self, warnings: Sequence[str]) -> None:
        for warning in (each for each in warnings if each not in self._warned):
            log.warning("%s", warning)
        self._warned.update(warnings)

    def _updates(self, reconciled: ReconciledEvent) -> list[GameUpdate]:
        tracker, games = self.tracker, self._broadcast.games
        updates = [
            u
            for name in reconciled.seats
            if games[name].play
            for u in self._updates_of(games[name])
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

    def _updates_of(self, relayed: Relayed) -> list[GameUpdate]:
        place = self._reconciled.seats[relayed.id]
        self.tracker.repairs.note(place.game, relayed.repairs)
        return self.tracker.enter(self._reconciler.report(place, relayed), self._advance_clock())

    async def _publish_updates(
        self, updates: list[GameUpdate], seen: datetime | None = None
    ) -> None:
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
            await self._just_reconciled.wait()
            self._just_reconciled.clear()
            players = [p for e in self.tracker.shown.values() for p in (e.play.white, e.play.black)]
            if known := self._known.tournament:
                players += [player for team in known.teams for player in team.squad]
            if self._was_caught_up and (lacking := self._ages.lacking(players)):
                try:
                    await self._ages.look_up(lacking, self._lichess)
                except SourceError as error:
                    log.warning("Ages are left out, as %s", error)
                    await asyncio.sleep(_AGES_RETRY_SECONDS)
                self._needs_reconciling.set()
            elif known and not self._no_title_odds:
                self._warn_once(what_odds_lack(known))

    def _new_reconciler(self) -> Reconciler:
        file = self._official.file
        return Reconciler(
            file.aliases,
            Overrides.of(file.overrides),
            lambda player: self._ages.with_age(self._listed_ages.with_age(player)),
            file.has_ties,
        )

    def _advance_clock(self) -> datetime:
        self.now = max(self.now, datetime.now(UTC))
        return self.now
