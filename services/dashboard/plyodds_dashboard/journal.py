"""The journal: every message, once, in one SQLite file.

A `games` message repeats the whole game, so its row holds only the moves that are new since the
row it names as `base`. Bodies are compressed. Reading gives back the whole messages.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import zstandard

from plyodds_common.errors import InputError, UnreachableError
from plyodds_common.events import Game, Message
from plyodds_common.topics import Topic

FILE_NAME = "journal.sqlite"
FORMAT = 1

# Text that most messages share, which lets even short ones compress. It is part of the format:
# changing one character makes every journal unreadable.
_COMMON_TEXT = zstandard.ZstdCompressionDict(
    b'","round":1,"revision":17,"result":"*"}'
    b'","white":{"name":"","rating":2,"title":"GM","fide_id":null,"birth_year":null,"team":""},'
    b'"black":{"name":"","year":202,"time_control":"40/5400+30:1800+30","start_fen":null,'
    b'"moves":[""],"clocks":[null],"flags":[]'
    b'","outcome":"","state":"live-","model":0.,"model_se":0.00,"bid":0.,"ask":0.,"mid":0.,'
    b'"gap":-0.0,"withheld":null,"book_time":"'
    b'","engine":"Stockfish 1","search":{"nodes":10000,"depth":,"scores":[],"by_depth":['
    b"The engine has only lately swung White's way, The game has swung back and forth, "
    b"Most of the pieces are still on the board, Black has several good moves, Nobody is "
    b"repeating moves, White has minutes left and Black has , so a draw is points less likely."
    b'"},{"name":"material","white":-0.0,"draw":0.0,"black":-0.0,"text":", so a White win is '
    b'points more likely."},{"name":"momentum"},{"name":"difficulty"},{"name":"clocks"}],'
    b'{"event":"-replay","feed":17,"origin":"synthetic","event_time":"202Z","observed_at":"202Z",'
    b'"produced_at":"202Z","game":"","ply":,"line":"","move":"","white":0.,"draw":0.,"black":0.,'
    b'"anchor_white":0.,"anchor_draw":0.,"anchor_black":0.,"tier":"light","model":"light-",'
    b'"nodes":10000,"thinking":0.0,"current":true,"revision":17,"result":"*","factors":[{"name":"',
    zstandard.DICT_TYPE_RAWCONTENT,
)
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    key TEXT NOT NULL,
    feed INTEGER NOT NULL,
    event_time REAL NOT NULL,
    digest BLOB NOT NULL UNIQUE,
    base INTEGER REFERENCES messages,
    body BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS by_topic ON messages (topic, feed, event_time);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Journal:
    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._games: dict[str, tuple[int, Game]] = {}  # the last row of each running game
        self._compressor = zstandard.ZstdCompressor(dict_data=_COMMON_TEXT)
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._path, isolation_level=None, timeout=30)
            _check_format(self._db, self._path)
            self._db.executescript(
                f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;{_SCHEMA}"
            )

    def append(self, topic: Topic[Any], message: Message) -> None:
        """A message that is delivered again is not stored again."""
        body = message.model_dump_json().encode()
        digest = hashlib.blake2b(topic.name.encode() + body, digest_size=12).digest()
        base = None
        if isinstance(message, Game):
            base, new_part = self._since_last_row(message)
            body = new_part.model_dump_json().encode()
        body = self._compressor.compress(body)
        when = message.event_time.timestamp()
        with self._writing():
            added = self._db.execute(
                "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (topic.name, message.key, message.feed, when, digest, base, body),
            )
        if isinstance(message, Game) and added.rowcount and added.lastrowid:
            self._games[message.key] = (added.lastrowid, message)
            if message.result != "*":
                del self._games[message.key]

    def close(self) -> None:
        self._db.close()

    def _since_last_row(self, game: Game) -> tuple[int | None, Game]:
        row, last = self._games.get(game.key, (None, game))
        known = len(last.moves)
        if row is None or (game.moves[:known], game.clocks[:known]) != (last.moves, last.clocks):
            return None, game
        return row, game.model_copy(
            update={"moves": game.moves[known:], "clocks": game.clocks[known:]}
        )

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise UnreachableError(f"cannot write the journal {self._path}: {error}") from error


def read_journal(folder: Path, topic: Topic[Any]) -> Iterator[dict[str, Any]]:
    """A topic's messages: feed by feed, oldest first. It may be read while it is written."""
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} has no journal: give the --data folder of a replay")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            _check_format(db, path)
            rows = db.execute(
                "SELECT id, base, body FROM messages WHERE topic = ? ORDER BY feed, event_time, id",
                (topic.name,),
            )
            recent: dict[int, dict[str, Any]] = {}
            for row, base, body in rows:
                message = _whole(db, base, body, recent)
                if topic.message is Game:
                    recent[row] = message
                yield message
    except sqlite3.Error as error:
        raise InputError(f"cannot read the journal {path}: {error}") from error


def _whole(
    db: sqlite3.Connection, base: int | None, body: bytes, recent: dict[int, dict[str, Any]]
) -> dict[str, Any]:
    message = _parsed(body)
    while base is not None:
        if base in recent:
            earlier, base = recent.pop(base), None
        else:
            base, body = db.execute(
                "SELECT base, body FROM messages WHERE id = ?", (base,)
            ).fetchone()
            earlier = _parsed(body)
        for field in ("moves", "clocks"):
            message[field] = earlier[field] + message[field]
    return message


def _parsed(body: bytes) -> dict[str, Any]:
    message: dict[str, Any] = json.loads(zstandard.ZstdDecompressor(_COMMON_TEXT).decompress(body))
    return message


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise InputError(f"{path} has journal format {found}, which needs a newer plyodds")
