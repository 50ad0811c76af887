"""Reading the journal. A query notes the streams that it reads, so that its answer can be kept
until one of them grows."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from plyodds_common.messages.topics import M, Topic
from plyodds_dashboard.journal.index import JournalIndex, Run, Stream

_RECENT_MOVERS = 600


class JournalRow(NamedTuple):
    """A stored message without its body."""

    id: int
    event_time: float
    stored_at: float
    chart_values: str | None  # JSON; the column is named gist


class MoverRow(NamedTuple):
    """The change in one team's title odds that one move caused."""

    event_time: float
    game: str
    ply: int
    team: str
    change: float


class JournalQuery:
    """A series of reads from the journal as it stood at one row."""

    def __init__(self, index: JournalIndex) -> None:
        self.index = index
        self.cut = self.taken_at = index.last_row
        self.read: set[int] = set()
        self.timed = False  # whether the answer depends on the wall clock
        self._delay = 0.0

    @property
    def outdated(self) -> bool:
        index = self.index
        return index.reshaped_at > self.taken_at or any(
            index.grown_at.get(stream, 0) > self.taken_at for stream in self.read
        )

    def wall_time(self) -> float:
        self.timed = True
        return self.index.wall_clock() - self._delay

    def go_back(self, seconds: float) -> None:
        """See only what had been stored that long ago."""
        if seconds:
            self._delay = seconds
            self.cut = self.index.row_at(self.wall_time())

    def runs(self) -> list[Run]:
        return [run for run, stream in self.index.runs.items() if stream.first <= self.cut]

    def games(self, run: Run) -> dict[int, list[Stream]]:
        """By round."""
        rounds = self.index.games.get(run, {})
        return {n: streams for n, streams in rounds.items() if streams[0].first <= self.cut}

    def streams(self, topic: Topic[Any], run: Run) -> list[Stream]:
        """Oldest first."""
        known = self.index.streams.get((topic.short_name, run), {})
        return [stream for stream in known.values() if stream.first <= self.cut]

    def stream(
        self, topic: Topic[Any], run: Run, subject: str = "", part: str = ""
    ) -> Stream | None:
        found = self.index.streams.get((topic.short_name, run), {}).get((subject, part))
        return found if found and found.first <= self.cut else None

    def last_row(self, stream: Stream | None, before: int | None = None) -> JournalRow | None:
        found = self._select(
            stream,
            "SELECT id, event_time, stored_at, gist FROM messages"
            " WHERE stream = ? AND id <= ? AND id <= ? ORDER BY id DESC LIMIT 1",
            before or self.cut,
        )
        return JournalRow(*found[0]) if found else None

    def first_time(self, stream: Stream) -> float:
        first = "SELECT event_time FROM messages WHERE id = ?"
        return float(self.index.db.execute(first, (stream.first,)).fetchone()[0])

    def latest(self, topic: Topic[M], *streams: Stream | None) -> M | None:
        """The last message in any of them."""
        row = max(filter(None, map(self.last_row, streams)), default=None)
        return self.index.message(topic, row.id) if row else None

    def by_ply(self, streams: Iterable[Stream | None]) -> dict[int, list[int]]:
        """The rows about each ply, newest first."""
        query = "SELECT id, ply FROM messages WHERE stream = ? AND id <= ?"
        plies: dict[int, list[int]] = {}
        rows = (row for stream in streams for row in self._select(stream, query))
        for row, ply in sorted(rows, reverse=True):
            plies.setdefault(ply, []).append(row)
        return plies

    def values_at(self, streams: Iterable[Stream | None], times: Sequence[float]) -> list[Any]:
        """For each event time, the latest chart values by then in any of the streams, or None."""
        best: list[tuple[float, int, str]] = [(float("-inf"), 0, "null")] * len(times)
        for stream in streams:
            for at, *found in self._select(stream, _AT_TIMES, json.dumps(times)):
                best[at] = max(best[at], tuple(found))
        parsed = {text: json.loads(text) for text in {text for _, _, text in best}}
        return [parsed[text] for _, _, text in best]

    def movers(self, stream: Stream | None) -> list[MoverRow]:
        """Newest first."""
        query = (
            "SELECT event_time, game, ply, team, change FROM movers"
            " WHERE stream = ? AND message <= ? ORDER BY message DESC LIMIT ?"
        )
        return [MoverRow(*row) for row in self._select(stream, query, _RECENT_MOVERS)]

    def _select(self, stream: Stream | None, query: str, *more: object) -> list[Any]:
        if stream is None:
            return []
        self.read.add(stream.id)
        return self.index.db.execute(query, (stream.id, self.cut, *more)).fetchall()


_AT_TIMES = """
SELECT times.key, found.event_time, found.id, found.gist
FROM json_each(?3) AS times CROSS JOIN messages AS found ON found.id = (
    SELECT id FROM messages INDEXED BY by_time
    WHERE stream = ?1 AND gist IS NOT NULL AND event_time <= times.value AND id <= ?2
    ORDER BY event_time DESC, id DESC LIMIT 1
)
"""
