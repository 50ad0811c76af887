"""All that a replay and a live event have in common: how games, rounds and status go out."""

import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from plyodds_common.bus.base import Bus
from plyodds_common.messages import Game, GameContext, Origin, Play, Round, Stamp, Status, topics
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.runtime.service import Service
from plyodds_common.runtime.tasks import until_one_fails
from plyodds_common.store.base import Store
from plyodds_common.store.keys import snapshot_key
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_ingest import metrics
from plyodds_ingest.games.contexts import GameContexts
from plyodds_ingest.games.tracker import GameTracker, GameUpdate

HEARTBEAT_SECONDS = 1


@dataclass(frozen=True)
class Published:
    """What a feed had published when it was broken off."""

    heartbeat: Status
    rounds: Sequence[Round]
    games: Mapping[str, Game]  # the last word on each
    unpriced: Set[str]  # the games whose last word had no price yet
    settled: Set[str]  # those that were over, with every ply priced


class Source(Service, ABC):
    """One feed of an event."""

    # Only a replay knows these.
    start: datetime | None = None
    plies: int | None = None

    def __init__(
        self, bus: Bus, store: Store, event: str, name: str, origin: Origin, tracker: GameTracker
    ) -> None:
        self.event, self.name, self.origin, self.tracker = event, name, origin, tracker
        self.now = datetime.now(UTC)  # in the event's time
        self._bus, self._store = bus, store
        self.feed = time.time_ns() // 10**6
        self.resumed = False
        self.has_teams = True  # until the rules say otherwise
        self._earlier: dict[str, Game] = {}  # the last words from before a restart
        self._settled: Set[str] = frozenset()
        self._revision = 0
        self._disputed: tuple[str, ...] = ()
        self._revised: dict[str, int] = {}  # by game, since the last heartbeat
        self._last_sent: dict[str, int] = {}  # revisions, by game
        self._contexts = GameContexts(shipped_ratings().model)
        self._sent_contexts: dict[str, GameContext | None] = {}  # by game
        store.after_loss.append(self._publish_every_game)  # for a pricer that was down meanwhile

    @abstractmethod
    def status(self) -> Status: ...

    def close(self) -> None:
        metrics.FEED_ALIVE.remove(self.event)
        metrics.FEED_DELAY.remove(self.event)

    def go_on_from(self, published: Published) -> None:
        """Be that feed again. The other services must have been given back their state."""
        self.feed, self.resumed = published.heartbeat.feed, True
        self._earlier, self._settled = dict(published.games), published.settled

    def _status(self, **own: Any) -> Status:
        return Status(
            **self._stamp(self.now),
            name=self.name,
            suspect=self.tracker.suspect(self.now),
            disputed=self.tracker.disputed,
            revisions=self._revised,
            **own,
        )

    async def _publish_status(self) -> None:
        status = self.status()
        self._disputed, self._revised = status.disputed, {}
        metrics.FEED_ALIVE.set(self.event, status.alive)
        metrics.FEED_DELAY.set(self.event, status.delay_seconds)
        await self._store.put(snapshot_key(self.event, "status"), status.model_dump_json().encode())
        await self._bus.publish(topics.STATUS, status)

    def _games(self, updates: Iterable[GameUpdate], seen: datetime | None = None) -> list[Game]:
        """A game that a restart has not changed keeps its time, and needs no word if settled."""
        games = []
        for update in updates:
            unchanged = self._as_before(update)
            self._earlier.pop(update.game, None)
            if not (unchanged and update.game in self._settled):
                stamp = self._stamp(unchanged.event_time if unchanged else self.now, seen)
                context = self._contexts.of(update.game, update.round)
                self._sent_contexts[update.game] = context
                games.append(
                    Game(
                        **stamp,
                        **dict(update.play) | {"context": context},
                        game=update.game,
                        round=update.round,
                        revision=self._next_revision(),
                        result=update.result,
                        provisional=update.provisional,
                    )
                )
        self._revised |= {game.game: game.revision for game in games}
        return games

    def _as_before(self, update: GameUpdate) -> Game | None:
        """The last word on the game from before a restart, if this says the same."""
        if (game := self._earlier.get(update.game)) is None:
            return None
        play = Play(**{name: getattr(game, name) for name in Play.model_fields} | {"context": None})
        same = update == GameUpdate(game.game, game.round, play, game.result, game.provisional)
        return game if same else None

    async def _publish_games(self, games: Iterable[Game]) -> None:
        if self.tracker.disputed != self._disputed:  # the warning goes ahead of the result
            await self._publish_status()
        by_game = defaultdict(list)
        for game in games:
            by_game[game.game].append(game)
        await until_one_fails(map(self._publish_in_order, by_game.values()))  # Kafka batches them

    async def _publish_in_order(self, games: Iterable[Game]) -> None:
        for game in games:
            if game.revision < self._last_sent.get(game.game, 0):
                continue  # another task has sent a later state while we waited
            self._last_sent[game.game] = game.revision
            await self._bus.publish(topics.GAMES, game)

    async def _publish_every_game(self) -> None:
        await self._publish_games(self._games(self.tracker.shown.values()))

    def _with_new_context(self) -> list[GameUpdate]:
        """The running games whose context a late pairing, result or age has changed."""
        return [
            update
            for name, update in self.tracker.shown.items()
            if update.result == "*"
            and self._sent_contexts.get(name) != self._contexts.of(name, update.round)
        ]

    async def _publish_field(self, tournament: Tournament, at: datetime) -> None:
        self.has_teams = tournament.rules.has_teams
        self._contexts.take_field(tournament)
        field = {"name": self.name, "rules": tournament.rules, "teams": tournament.teams}
        await self._publish_round(0, RoundSheet(), len(tournament.rounds), at, **field)

    async def _publish_round(
        self, number: int, sheet: RoundSheet, latest: int, at: datetime, **field: Any
    ) -> None:
        if number:
            self._contexts.take_round(number, sheet)
        message = Round(
            **self._stamp(at),
            **dict(sheet),
            **field,
            round=number,
            revision=self._next_revision(),
            latest_round=latest,
        )
        await self._bus.publish(topics.ROUNDS, message)

    def _stamp(self, at: datetime, seen: datetime | None = None) -> Stamp:
        return Stamp(
            event=self.event,
            feed=self.feed,
            origin=self.origin,
            event_time=at,
            observed_at=seen or datetime.now(UTC),
        )

    def _next_revision(self) -> int:
        # From the wall clock, so that revisions keep rising across a restart.
        self._revision = max(self._revision + 1, time.time_ns() // 1000)
        return self._revision
