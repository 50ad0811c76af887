"""Taking whole events out of the journal, and keeping them in another if that is wanted."""

import sqlite3
import time
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError
from plyodds_dashboard.journal.writer import FILE_NAME, Journal, open_to_read, saved_journal

_QUIET_SECONDS = 60
_LOCK_SECONDS = 60


def prune(folder: Path, events: Collection[str], archive: Path | None, shrink: bool) -> int:
    """Returns the number of messages taken out. A dashboard may be writing meanwhile.

    Nothing is taken out until all of it is safely in the archive.
    """
    path = saved_journal(folder)
    if archive and (archive / FILE_NAME).exists():
        raise InputError(f"{archive} has a journal already: name a new folder for the archive")
    try:
        open_to_read(path).close()  # which refuses a newer format
        with closing(sqlite3.connect(path, isolation_level=None, timeout=_LOCK_SECONDS)) as db:
            with db:
                db.execute("BEGIN IMMEDIATE")
                streams = _streams_of(db, events)
                if archive:
                    _copy(path, streams, archive)
                count = _delete(db, streams)
            if shrink:
                db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
    except sqlite3.Error as error:
        raise InputError(f"cannot prune the journal {path}: {error}") from error
    return count


def _streams_of(db: sqlite3.Connection, events: Collection[str]) -> str:
    """Their ids, as a list in SQL."""
    known = [name for (name,) in db.execute("SELECT DISTINCT event FROM streams ORDER BY event")]
    streams: list[int] = []
    for event in events:
        if event not in known:
            hint = suggestion(event, known) or f"; it has {', '.join(known) or 'none'}"
            raise InputError(f"the journal has no event {event!r}{hint}")
        own = "SELECT id FROM streams WHERE event = ?"
        last = f"SELECT max(id) FROM messages WHERE stream IN ({own})"
        (at,) = db.execute(
            f"SELECT stored_at FROM messages WHERE id = ({last})", (event,)
        ).fetchone()
        if time.time() - at < _QUIET_SECONDS:
            raise InputError(f"{event} was heard from within the last minute: stop it first")
        streams += (number for (number,) in db.execute(own, (event,)))
    return f"({', '.join(map(str, streams))})"


def _copy(path: Path, streams: str, archive: Path) -> None:
    Journal(archive).close()
    try:
        with closing(sqlite3.connect(archive / FILE_NAME, isolation_level=None)) as db:
            db.execute("ATTACH ? AS whole", (str(path),))
            db.executescript(f"""
                PRAGMA main.synchronous = FULL;
                BEGIN;
                INSERT INTO main.streams SELECT * FROM whole.streams WHERE id IN {streams};
                INSERT INTO main.messages SELECT * FROM whole.messages WHERE stream IN {streams};
                INSERT INTO main.movers SELECT * FROM whole.movers WHERE stream IN {streams};
                COMMIT;
            """)
    except BaseException:
        (archive / FILE_NAME).unlink()  # so that the same command can be given again
        raise


def _delete(db: sqlite3.Connection, streams: str) -> int:
    db.execute(f"DELETE FROM movers WHERE stream IN {streams}")
    count = db.execute(f"DELETE FROM messages WHERE stream IN {streams}").rowcount
    db.execute(f"DELETE FROM streams WHERE id IN {streams}")
    # A change of the schema is what tells other processes to forget the rows that they know.
    db.execute("CREATE TABLE pruned (id)")
    db.execute("DROP TABLE pruned")
    return count
