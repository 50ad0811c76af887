"""Progress and warnings, which go to stderr."""

import json
import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

log = logging.getLogger("plyodds")
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False)

_PLAIN_PROGRESS_SECONDS = 10
_PREFIX_AND_STYLE = {logging.WARNING: ("warning: ", "yellow"), logging.ERROR: ("error: ", "red")}


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix, style = _PREFIX_AND_STYLE.get(record.levelno, ("", None))
        stderr.print(prefix + self.format(record), style=style, soft_wrap=True)


class _JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self.format(record),
        }
        print(json.dumps(line), file=sys.stderr, flush=True)


def show_log(as_json: bool = False) -> None:
    handler = _JsonHandler() if as_json else _Handler()
    handler.addFilter(lambda r: r.name.startswith("plyodds") or r.levelno >= logging.WARNING)
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[handler], force=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; elsewhere, a line now and then."""
    if not stderr.is_terminal:
        yield _plain_progress(label, total)
        return
    columns = (TextColumn(label), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.advance(task, done)


def _plain_progress(label: str, total: int | None) -> Callable[[int], None]:
    count, said_at = 0, time.monotonic()

    def advance(done: int) -> None:
        nonlocal count, said_at
        count += done
        if time.monotonic() - said_at >= _PLAIN_PROGRESS_SECONDS:
            said_at = time.monotonic()
            log.info("%s: %s%s", label, f"{count:,}", f" of {total:,}" if total else "")

    return advance
