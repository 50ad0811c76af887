"""How far a feed had got, by what the journal holds of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Analysis, Forecast, Game, Price, Round, State, Status, topics
from plyodds_common.messages.topics import M, Topic
from plyodds_dashboard.journal.index import JournalIndex, Run
from plyodds_dashboard.journal.query import JournalQuery
from plyodds_dashboard.journal.stream_keys import EARLIER


@dataclass(frozen=True)
class GameProgress:
    """The last word on a game, and its prices."""

    game: Game
    current: Price | None
    priced: dict[int, Price]  # by ply: the last price of each that has one, the result's apart


class Progress:
    """A reader of one feed's last word on everything."""

    def __init__(self, query: JournalQuery, heartbeat: Status) -> None:
        self.heartbeat = heartbeat
        self.run = Run.of(heartbeat.event, heartbeat.feed)
        self._query = query

    @classmethod
    def of(cls, index: JournalIndex, event: str, feed: int) -> Self | None:
        """None if the journal lacks that feed, or a later one of a live event has replaced it."""
        query = JournalQuery(index)
        last = query.heartbeat(Run.of(event, feed))
        heartbeat = index.message(topics.STATUS, last.id) if last else None
        return cls(query, heartbeat) if heartbeat and heartbeat.feed == feed else None

    def games(self) -> Iterator[GameProgress]:
        """A live event's earlier rounds are left out, as its source no longer follows them."""
        query, rounds = self._query, self._query.games(self.run)
        for number in sorted(rounds)[0 if self.run.number else -1 :]:
            for row in filter(None, map(query.last_row, rounds[number])):
                game = query.index.message(topics.GAMES, row.id, whole=True)
                if game.feed == self.heartbeat.feed:
                    yield self._of_game(game)

    def analyses(self, game: str) -> Iterator[Analysis]:
        """Oldest first, ply by ply."""
        return self._about_plies(topics.ANALYSES, game, "")

    def rounds(self) -> list[Round]:
        return self._latest(topics.ROUNDS)

    def forecast(self) -> Forecast | None:
        current = (each for each in self._latest(topics.FORECASTS) if not each.backfill)
        return max(current, key=lambda each: each.produced_at, default=None)

    def rounds_forecast(self) -> set[int]:
        """The rounds after which a forecast was made."""
        states = (State.parse(each.state) for each in self._latest(topics.FORECASTS))
        return {state.round for state in states if not state.live}

    def _of_game(self, game: Game) -> GameProgress:
        query, lines = self._query, line_hashes(game.start_fen, game.moves)
        current = query.latest(topics.PRICES, query.stream(topics.PRICES, self.run, game.game))
        priced = {
            price.ply: price
            for price in self._about_plies(topics.PRICES, game.game, "", EARLIER)
            if price.tier != "result" and lines[price.ply : price.ply + 1] == [price.line]
        }
        return GameProgress(
            game, current if current and current.feed == game.feed else None, priced
        )

    def _about_plies(self, topic: Topic[M], game: str, *parts: str) -> Iterator[M]:
        query = self._query
        plies = query.by_ply(query.stream(topic, self.run, game, part) for part in parts)
        found = (query.index.message(topic, row) for rows in plies.values() for row in rows[::-1])
        return (each for each in found if each.feed == self.heartbeat.feed)

    def _latest(self, topic: Topic[M]) -> list[M]:
        found = (self._query.latest(topic, each) for each in self._query.streams(topic, self.run))
        return [each for each in found if each and each.feed == self.heartbeat.feed]
