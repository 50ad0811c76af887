"""Cutting PGN text into games, line by line, so that a file and a stream are read alike."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from plyodds_common.errors import InputError

MAX_GAME_CHARACTERS = 2**20

RESULT_AT_END = re.compile(r"(?:^|[\s}])(1-0|0-1|1/2-1/2|½-½|1/2-0|0-1/2|\*)\s*$")
_TAG = re.compile(r'\[\s*(\w+)\s*["“](.{0,2000}?)["”]\s*\](?=\s*(?:\[|$|\d|\{|\*))')
_FIRST_MOVE = re.compile(r"\s*(\{[^}]*\}\s*)?1\s*\.\s*[a-hN♘][a-h1-8]")
_NEXT_GAME_ON_THIS_LINE = re.compile(r'(?:1-0|0-1|1/2|½|\*)\s*(\[\s*Event\s*")')
_NEXT_GAME_AFTER_A_CUT = re.compile(r'.(\[Event "[^"]*"\])$')


@dataclass
class GameText:
    line: int = 0  # where it begins
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)

    @property
    def closed(self) -> bool:
        """Whether its last line ends in a result, outside any comment."""
        if not self.moves:
            return False
        ending = self.moves[-1][-12:]
        forfeited = self.tags.get("Result") == "0-0" and ending.endswith("0-0")
        if not (forfeited or RESULT_AT_END.search(ending)):
            return False
        text = "".join(self.moves)
        return text.rfind("{") <= text.rfind("}")


class Splitter:
    """Tags after moves begin a game, so blank lines may be anywhere or nowhere."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._game = GameText()
        self._lines = self._characters = 0

    @property
    def closed(self) -> bool:
        return self._game.closed

    def feed(self, line: str) -> Iterator[GameText]:
        """The games that this line shows to be over."""
        self._lines += 1
        self._characters += len(line) or 1
        if self._characters > MAX_GAME_CHARACTERS and not line.startswith("[Event "):
            raise InputError(
                f"{self._source}, line {self._lines}: no game ends within "
                f"{MAX_GAME_CHARACTERS:,} characters, which is the limit for one"
            )
        line = line.strip()
        if "Event" in line and (
            joined := _NEXT_GAME_ON_THIS_LINE.search(line) or _NEXT_GAME_AFTER_A_CUT.search(line)
        ):
            if self._game.moves or not line.startswith("["):
                self._add_moves(line[: joined.start(1)])
            line = line[joined.start(1) :]
        while found := _TAG.match(line):
            name = sys.intern(found[1])  # every game has the same ones
            if self._game.moves or (name.lower() == "event" and name in self._game.tags):
                yield from self.flush()
            self._game.line = self._game.line or self._lines
            self._game.tags[name] = " ".join(re.sub(r'\\(["\\])', r"\1", found[2]).split())
            line = line[found.end() :].lstrip()
        if not line or line.startswith("%") or (line.startswith("[") and not self._game.moves):
            return
        if _FIRST_MOVE.match(line) and self.closed:
            yield from self.flush()  # the next game has no tags
        self._add_moves(line)

    def flush(self) -> Iterator[GameText]:
        game, self._game, self._characters = self._game, GameText(), 0
        if game.line:
            yield game

    def _add_moves(self, line: str) -> None:
        if self._game.line or _FIRST_MOVE.match(line):
            self._game.line = self._game.line or self._lines
            self._game.moves.append(line)
