"""The journal: every message, once, in one SQLite file.

A `games` message repeats the whole game, so its row holds only the moves that are new since the
row it names as `base`. Bodies are compressed. Reading gives back the whole messages.

Rows belong to streams, so that the latest of anything, as of any row, is one look-up.
"""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.messages import Analysis, Forecast, Game, Message, Price
from plyodds_common.messages.ordering import PriceOrder, price_order
from plyodds_common.messages.topics import Topic
from plyodds_dashboard.journal.compression import Compressor
from plyodds_dashboard.journal.positions import PositionTracker
from plyodds_dashboard.journal.stream_keys import (
    EARLIER,
    StreamKey,
    chart_values,
    compact,
    round_of,
    stream_key,
)

FILE_NAME = "journal.sqlite"
FORMAT = 1

_SMALLEST_MOVER = 0.001
_MOST_STREAMS = 4000  # about as many as two Olympiad rounds have
_PASSING = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS streams (
    id INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    event TEXT NOT NULL,
    run INTEGER NOT NULL,
    subject TEXT NOT NULL,
    part TEXT NOT NULL,
    origin TEXT NOT NULL,
    round INTEGER,
    first INTEGER NOT NULL,
    UNIQUE (topic, event, run, subject, part)
);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY,
    stream INTEGER NOT NULL REFERENCES streams,
    feed INTEGER NOT NULL,
    event_time REAL NOT NULL,
    stored_at REAL NOT NULL,
    digest BLOB NOT NULL UNIQUE,
    base INTEGER REFERENCES messages,
    ply INTEGER,
    gist TEXT,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS by_stream ON messages (stream);
CREATE INDEX IF NOT EXISTS by_time ON messages (stream, event_time) WHERE gist IS NOT NULL;
CREATE TABLE IF NOT EXISTS movers (
    stream INTEGER NOT NULL REFERENCES streams,
    message INTEGER NOT NULL REFERENCES messages,
    event_time REAL NOT NULL,
    game TEXT NOT NULL,
    ply INTEGER NOT NULL,
    team TEXT NOT NULL,
    change REAL NOT NULL
);
CREATE INDEX IF NOT EXISTS movers_by_stream ON movers (stream, message);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_LAST_BODY = """
SELECT body FROM messages WHERE stream = (
    SELECT id FROM streams WHERE (topic, event, run, subject, part) = (?, ?, ?, ?, ?)
) ORDER BY id DESC LIMIT 1
"""


class JournalBusyError(UnreachableError):
    """The journal cannot be written for now: its disk is full, or another process holds it."""


@dataclass
class _Running:
    """The last row of a game that is not over."""

    game: Game
    tracker: PositionTracker
    moved_at: float
    row: int | None = None


class Journal:
    """The writer of the journal's SQLite file."""

    def __init__(self, folder: Path, wall_clock: Callable[[], float] = time.time) -> None:
        self.path = folder / FILE_NAME
        self.wall_clock = wall_clock
        self._games: dict[StreamKey, _Running] = {}
        self._streams: dict[StreamKey, int] = {}
        self._prices: dict[StreamKey, PriceOrder] = {}  # of each game's current price
        self._compressor, self._version = Compressor(), 0
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, isolation_level=None, timeout=30)
            _check_format(self._db, self.path)
            self._db.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;{_SCHEMA}"
            )

    def append(self, topic: Topic[Any], message: Message) -> None:
        """A message that is delivered again is not stored again."""
        body = message.model_dump_json().encode()
        digest = hashlib.blake2b(topic.name.encode() + body, digest_size=12).digest()
        key, when = stream_key(topic, message), message.event_time.timestamp()
        with self._writing(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._forget_old_rows()
            if self._db.execute("SELECT 1 FROM messages WHERE digest = ?", (digest,)).fetchone():
                return
            if isinstance(message, Price) and message.current and self._is_overtaken(key, message):
                key = key._replace(part=EARLIER)
            running, base, values = None, None, chart_values(message)
            if isinstance(message, Game):
                running, new_part = self._since_last_row(key, message)
                base, body = running.row, new_part.model_dump_json().encode()
                values = compact([*running.tracker.position, running.moved_at])
            stream = self._streams.get(key) or self._open_stream(key, message)
            ply = message.ply if isinstance(message, Price | Analysis) else None
            stamps = (message.feed, when, self.wall_clock())
            row = self._db.execute(
                "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (stream, *stamps, digest, base, ply, values, self._compressor.pack(body)),
            ).lastrowid
            if isinstance(message, Forecast):
                self._db.executemany(
                    "INSERT INTO movers VALUES (?, ?, ?, ?, ?, ?, ?)",
                    [
                        (stream, row, when, each.game, each.ply, each.team, each.change)
                        for each in message.movers
                        if abs(each.change) >= _SMALLEST_MOVER
                    ],
                )
        self._streams[key] = stream
        if running and running.game.result == "*":
            running.row, self._games[key] = row, running

    def close(self) -> None:
        # SQLite leaves its log beside the file if a reader outlasts us, and a copy would lack it.
        with suppress(sqlite3.Error):
            self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")
        self._db.close()

    def _forget_old_rows(self) -> None:
        """After a pruning, and now and then so that memory stays flat. The file has them."""
        version = schema_version(self._db)
        if version != self._version:
            self._games.clear()
        if version != self._version or len(self._streams) > _MOST_STREAMS:
            self._streams.clear()
            self._prices.clear()
        self._version = version

    def _is_overtaken(self, key: StreamKey, price: Price) -> bool:
        """A stream's last row is taken for the current price, so a late one must go elsewhere."""
        if key not in self._prices and (last := self._db.execute(_LAST_BODY, key).fetchone()):
            self._prices[key] = price_order(
                Price.model_validate_json(self._compressor.unpack(*last))
            )
        order = price_order(price)
        self._prices[key] = max(order, self._prices.get(key, order))
        return order < self._prices[key]

    def _open_stream(self, key: StreamKey, first: Message) -> int:
        self._db.execute(
            "INSERT OR IGNORE INTO streams VALUES (NULL, ?, ?, ?, ?, ?, ?, ?,"
            " (SELECT coalesce(max(id), 0) + 1 FROM messages))",
            (*key, first.origin, round_of(first)),
        )
        found = self._db.execute(
            "SELECT id FROM streams WHERE (topic, event, run, subject, part) = (?, ?, ?, ?, ?)",
            key,
        )
        return int(found.fetchone()[0])

    def _since_last_row(self, key: StreamKey, game: Game) -> tuple[_Running, Game]:
        running, now = self._games.pop(key, None), game.event_time.timestamp()
        moved_at = running.moved_at if running and running.game.moves == game.moves else now
        if running and _continues(game, running.game):
            known = len(running.game.moves)
        else:
            running, known = _Running(game, PositionTracker(game.start_fen), now), 0
        running.game, running.moved_at = game, moved_at
        moves, clocks = game.moves[known:], game.clocks[known:]
        running.tracker.follow(moves, clocks)
        return running, game.model_copy(update={"moves": moves, "clocks": clocks})

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.DataError):
            raise  # the message is at fault
        except (OSError, sqlite3.Error) as error:
            passing = getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING
            kind = JournalBusyError if passing else UnreachableError
            raise kind(f"cannot write the journal {self.path}: {error}") from error


def _continues(game: Game, last: Game) -> bool:
    known = len(last.moves)
    so_far = (game.start_fen, game.moves[:known], game.clocks[:known])
    return so_far == (last.start_fen, last.moves, last.clocks)


def schema_version(db: sqlite3.Connection) -> int:
    """It changes when the journal is pruned."""
    return int(db.execute("PRAGMA schema_version").fetchone()[0])


def saved_journal(folder: Path) -> Path:
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} has no journal: give the --data folder of a replay")
    return path


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn SQLite's complaints about a journal into ours."""
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"cannot read the journal {path}: {error}") from error


def open_to_read(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    _check_format(db, path)
    return db


def read_journal(folder: Path, topic: Topic[Any]) -> Iterator[dict[str, Any]]:
    """A topic's messages: feed by feed, oldest first. It may be read while it is written."""
    path = saved_journal(folder)
    with reading(path), closing(open_to_read(path)) as db:
        rows = db.execute(
            "SELECT id FROM messages WHERE stream IN (SELECT id FROM streams WHERE topic = ?)"
            " ORDER BY feed, event_time, id",
            (topic.short_name,),
        )
        compressor = Compressor()
        recent: dict[int, dict[str, Any]] = {}
        for (row,) in rows:
            message = whole_message(db, compressor, row, recent)
            if topic.message is Game:
                recent[row] = message
            yield message


def whole_message(
    db: sqlite3.Connection, compressor: Compressor, row: int, recent: dict[int, dict[str, Any]]
) -> dict[str, Any]:
    """With the moves of the rows that it is based on. `recent` holds rows already made whole."""

    def stored(number: int) -> tuple[int | None, dict[str, Any]]:
        base, body = db.execute(
            "SELECT base, body FROM messages WHERE id = ?", (number,)
        ).fetchone()
        return base, json.loads(compressor.unpack(body))

    base, message = stored(row)
    while base is not None:
        base, earlier = (None, recent.pop(base)) if base in recent else stored(base)
        for field in ("moves", "clocks"):
            message[field] = earlier[field] + message[field]
    return message


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise InputError(f"{path} has journal format {found}, which needs a newer plyodds")
