"""The journal, opened for pages: which streams there are, and which have grown."""

import sys
import time
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from plyodds_common.messages import Game, Leased, Message, Origin, is_replayed, topics
from plyodds_common.messages.topics import M, Topic
from plyodds_dashboard.journal.compression import Compressor
from plyodds_dashboard.journal.stream_keys import run_number
from plyodds_dashboard.journal.writer import open_to_read, reading, schema_version, whole_message

L = TypeVar("L", bound=Leased)

_PARSED_BYTES = 8 * 2**20  # of JSON; the messages take about five times that
_LONGEST_CATCH_UP = 20_000  # rows; past that, it is quicker to call everything changed


class Run(NamedTuple):
    """A live event, or one replay of it."""

    event: str
    number: int

    @classmethod
    def of(cls, event: str, feed: int) -> "Run":
        return cls(event, run_number(event, feed))


class Stream(NamedTuple):
    """A series of messages in the journal, of which each replaces the one before."""

    id: int
    subject: str
    part: str
    origin: Origin
    round: int | None
    first: int  # its first row


class JournalIndex:
    """A read-only connection to the journal, and the list of its streams."""

    def __init__(
        self,
        path: Path,
        wall_clock: Callable[[], float] = time.time,
        own_run: Run | None = None,
        hears_leases: bool = True,
    ) -> None:
        self.wall_clock = wall_clock
        self.own_run = own_run  # the one that this process was started for
        self.hears_leases = hears_leases  # with no pipeline, nothing is known to be current
        self._leases: dict[str, Leased] = {}  # the latest by key, which may be a renewal
        self._compressor = Compressor()
        with reading(path):
            self.db = open_to_read(path)
            self._start_afresh()
            self.catch_up()

    def _start_afresh(self) -> None:
        self.version = schema_version(self.db)  # nothing read under another still holds
        self.last_row = 0
        self.reshaped_at = 0  # nothing read before this row still holds
        self.grown_at: dict[int, int] = {}  # by stream: its last row, if since `reshaped_at`
        self.streams: dict[tuple[str, Run], dict[tuple[str, str], Stream]] = defaultdict(dict)
        self.runs: dict[Run, Stream] = {}  # the first stream of each
        self.games: dict[Run, dict[int, list[Stream]]] = defaultdict(dict)  # by round
        self._last_stream = 0
        self._parsed: OrderedDict[tuple[int, bool], tuple[Message, int]] = OrderedDict()
        self._parsed_bytes = 0

    def close(self) -> None:
        self.db.close()

    def note_lease(self, message: Leased) -> None:
        self._leases[message.key] = self.renewed(message)

    def renewed(self, message: L) -> L:
        """The latest word on the same subject, of which the journal may not have heard."""
        known = self._leases.get(message.key)
        if not isinstance(known, type(message)) or known.produced_at <= message.produced_at:
            return message
        another_run = is_replayed(message.event) and known.feed != message.feed
        return message if another_run else known

    def catch_up(self) -> None:
        """Take in what has been written since, by this process or another."""
        if schema_version(self.db) != self.version:
            self._start_afresh()
        (last,) = self.db.execute("SELECT coalesce(max(id), 0) FROM messages").fetchone()
        if last == self.last_row:
            return
        if self._add_streams(last) or last - self.last_row > _LONGEST_CATCH_UP:
            self.reshaped_at, self.grown_at = last, {}
        else:
            new = "SELECT stream, id FROM messages WHERE id > ? AND id <= ? ORDER BY id"
            self.grown_at.update(self.db.execute(new, (self.last_row, last)))
        self.last_row = last

    def row_at(self, wall_time: float) -> int:
        """The last row that had been stored by then."""
        return bisect_right(range(1, self.last_row + 1), wall_time, key=self.stored_at)

    def stored_at(self, row: int) -> float:
        """Of the next row, if that one has been pruned."""
        query = "SELECT stored_at FROM messages WHERE id >= ? ORDER BY id LIMIT 1"
        return float(self.db.execute(query, (row,)).fetchone()[0])

    def message(self, topic: Topic[M], row: int, whole: bool = False) -> M:
        """A game has only the moves that were new in that row, unless asked for `whole`."""
        key = (row, whole)
        if key not in self._parsed:
            self._parsed[key] = self._parse(topic, row, whole)
            self._parsed_bytes += self._parsed[key][1]
        self._parsed.move_to_end(key)
        while self._parsed_bytes > _PARSED_BYTES and len(self._parsed) > 1:
            self._parsed_bytes -= self._parsed.popitem(last=False)[1][1]
        return cast(M, self._parsed[key][0])

    def _parse(self, topic: Topic[M], row: int, whole: bool) -> tuple[Message, int]:
        if whole:
            game = Game.model_validate(whole_message(self.db, self._compressor, row, {}))
            return game, len(game.model_dump_json())
        (body,) = self.db.execute("SELECT body FROM messages WHERE id = ?", (row,)).fetchone()
        text = self._compressor.unpack(body)
        return topic.message.model_validate_json(text), len(text)

    def _add_streams(self, last_row: int) -> bool:
        rows = self.db.execute(
            "SELECT topic, event, run, id, subject, part, origin, round, first FROM streams"
            " WHERE id > ? AND first <= ? ORDER BY id",
            (self._last_stream, last_row),
        ).fetchall()
        for topic, event, number, *fields in rows:
            run, stream = Run(event, number), Stream(*map(_shared, fields))
            if topic == topics.ROUNDS.short_name:  # little that was read of the last is read again
                self._parsed, self._parsed_bytes = OrderedDict(), 0
            self.streams[topic, run][stream.subject, stream.part] = stream
            if topic in _FROM_A_SOURCE:
                self.runs.setdefault(run, stream)
            if topic == topics.GAMES.short_name:
                self.games[run].setdefault(stream.round or 0, []).append(stream)
            self._last_stream = stream.id
        return bool(rows)


def _shared(value: Any) -> Any:
    return sys.intern(value) if isinstance(value, str) else value


_FROM_A_SOURCE = {each.short_name for each in (topics.STATUS, topics.ROUNDS, topics.GAMES)}
