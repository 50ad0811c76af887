"""Reading games from a PGN file, or from a stream of bytes."""

import codecs
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from plyodds_common.errors import InputError
from plyodds_common.files import MAX_FILE_BYTES, read_lines
from plyodds_ingest.pgn.game import PgnGame
from plyodds_ingest.pgn.splitter import MAX_GAME_CHARACTERS, GameText, Splitter

log = logging.getLogger(__name__)

_MOST_WARNINGS = 10  # about one file's tags


def read_pgn(path: Path, most_bytes: int = MAX_FILE_BYTES) -> Iterator[PgnGame]:
    """Stream a file's games; it is an error if there are none."""
    splitter, blank, count = Splitter(str(path)), True, 0
    doubts: set[str] = set()

    def texts() -> Iterator[GameText]:
        nonlocal blank
        for line in read_lines(path, most_bytes):
            blank = blank and not line.strip()
            yield from splitter.feed(line)
        yield from splitter.flush()

    for count, text in enumerate(texts(), start=1):
        game = PgnGame(count, text.tags, "\n".join(text.moves), f"{path}, line {text.line}")
        for doubt in game.doubts if len(doubts) < _MOST_WARNINGS else ():
            if doubt not in doubts:
                doubts.add(doubt)
                last = " (no more of these will be listed)" * (len(doubts) == _MOST_WARNINGS)
                log.warning("%s: %s%s", game.label, doubt, last)
        yield game
    if count == 0:
        cause = "is empty" if blank else "is not a PGN file: it has no tags or moves"
        raise InputError(f"{path} {cause}")


class PgnStream:
    """Games from bytes that come in any pieces. Each is given as soon as its last line ends."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._splitter = Splitter(source)
        self._partial = ""
        self._count = 0

    def feed(self, chunk: bytes) -> list[PgnGame]:
        *lines, partial = (self._partial + self._decoder.decode(chunk)).split("\n")
        self._partial = partial.lstrip(" ")  # keep-alives
        if len(self._partial) > MAX_GAME_CHARACTERS:
            raise InputError(
                f"{self._source} has a line of over {MAX_GAME_CHARACTERS:,} characters"
            )
        games: list[PgnGame] = []
        for line in lines:
            games += self._numbered(self._splitter.feed(line))
            if self._splitter.closed:
                games += self._numbered(self._splitter.flush())
        return games

    def close(self) -> list[PgnGame]:
        """What is left at the end, if it is a whole game."""
        return self.feed(b"\n")

    def _numbered(self, texts: Iterable[GameText]) -> Iterator[PgnGame]:
        for text in texts:
            self._count += 1
            yield PgnGame(self._count, text.tags, "\n".join(text.moves), self._source)
