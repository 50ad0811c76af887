"""Reading the journal. A query notes the streams that it reads, so that its answer can be kept
until one of them grows."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from plyodds_common.messages import Leased, topics
from plyodds_common.messages.topics import M, Topic
from plyodds_dashboard.journal.index import JournalIndex, Run, Stream

SILENT_SECONDS = 15  # with no heartbeat for this long, the updater counts as stopped


class JournalRow(NamedTuple):
    """A stored message without its body."""

    id: int
    event_time: float
    stored_at: float
    chart_values: str | None  # JSON; the column is named gist
    ply: int | None  # of a price or an analysis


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
        self._version = index.version
        self.read: set[int] = set()
        self.timed = False  # whether the answer depends on the wall clock
        self._delay = 0.0

    @property
    def outdated(self) -> bool:
        index = self.index
        reshaped = index.version != self._version or index.reshaped_at > self.taken_at
        return reshaped or any(index.grown_at.get(each, 0) > self.taken_at for each in self.read)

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

    def candidates(self, event: str | None = None, number: int | None = None) -> list[Run]:
        """The runs that may answer for an event: the chosen one, then those of its other rounds.

        A run that is named, or is seen with a delay, answers alone. The choice ignores the delay,
        or a new run would be stood in for by the ending of an old one.
        """
        chosen = JournalQuery(self.index)._choose(event, number)
        self.timed |= self.index.own_run is None and event is None
        if chosen not in (runs := self.runs()):
            return []
        if number is not None or self._delay:
            return [chosen]
        ours = self.games(chosen).keys()
        others = (run for run in sorted(runs, reverse=True) if run.event == chosen.event)
        return [chosen, *(run for run in others if ours and not ours & self.games(run).keys())]

    def heartbeat(self, run: Run) -> JournalRow | None:
        """The last that any of its sources gave."""
        rows = map(self.last_row, self.streams(topics.STATUS, run))
        return max(filter(None, rows), default=None)

    def holds(self, message: Leased) -> bool:
        """Whether its lease, or a later one on the same subject, is still running."""
        wall = datetime.fromtimestamp(self.wall_time(), UTC)
        return self.index.hears_leases and self.index.renewed(message).holds_at(wall)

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
            "SELECT id, event_time, stored_at, gist, ply FROM messages"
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

    def movers(self, stream: Stream | None, game: str | None = None) -> list[MoverRow]:
        """Of one game or of all. A move that was priced several times comes once for each team."""
        query = (
            "SELECT min(event_time), game, ply, team, sum(change) FROM movers"
            " WHERE stream = ? AND message <= ? AND game = coalesce(?, game)"
            " GROUP BY ply, game, team"
        )
        return [MoverRow(*row) for row in self._select(stream, query, game)]

    def _choose(self, event: str | None, number: int | None) -> Run | None:
        """This process's own run, or a live event that is being followed, or the latest."""

        def fits(run: Run) -> bool:
            return event in (None, run.event) and number in (None, run.number)

        def precedence(run: Run) -> tuple[bool, int]:
            if (beat := self.heartbeat(run)) is None:
                return False, run.number
            status = self.index.message(topics.STATUS, beat.id)
            heard = self.wall_time() - beat.stored_at < SILENT_SECONDS
            return status.origin == "live" and heard, status.feed

        if (own := self.index.own_run) and fits(own):
            return own
        latest = {run.event: run for run in sorted(filter(fits, self.runs()))}
        return max(latest.values(), key=precedence, default=None)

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
