"""Cutting PGN text into games, line by line, so that a file and a stream are read alike."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

from plyodds_common.errors import InputError

MAX_GAME_CHARACTERS = 2**20

_RESULT_AT_END = re.compile(r"(?:^|[\s}])(1-0|0-1|1/2-1/2|½-½|1/2-0|0-1/2|\*)\s*$")
_TAG = re.compile(r'\[\s*(\w+)\s*["“](.{0,2000}?)["”]\s*\](?=\s*(?:\[|$|\d|\{|\*))')
_PLAIN_TAG = re.compile(r'\[(\w+) "([^"\\]{0,2000})"\]')
_BADLY_QUOTED_TAG = re.compile(r"""\[\s*([A-Z]\w*)[ =:]+["'„“«]?([^\]]{0,2000}?)["'“”»]?\s?\]?""")
_FIRST_MOVE = re.compile(r"\s*(\{[^}]*\}\s*)?1\s*\.\s*[a-hN♘][a-h1-8]")
_NEXT_GAME_ON_THIS_LINE = re.compile(r'(?:1-0|0-1|1/2|½|\*)\s*(\[\s*Event\s*")')
_NEXT_GAME_AFTER_A_CUT = re.compile(r'.(\[Event "[^"]*"\])$')


@dataclass
class GameText:
    """The lines of one game."""

    line: int = 0  # where it begins
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)
    in_comment: bool = False  # at the end of its last line

    @property
    def closed(self) -> bool:
        """Whether its last line ends in a result, outside any comment."""
        if not self.moves:
            return False
        ending = self.moves[-1][-12:]
        forfeited = self.tags.get("Result") == "0-0" and ending.endswith("0-0")
        return not self.in_comment and bool(forfeited or _RESULT_AT_END.search(ending))


class Splitter:
    """A cutter of lines into games. Tags after moves begin one, so blank lines do not matter."""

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
        while found := self._tag_in(line):
            name = sys.intern(found[1])  # every game has the same ones
            tags = self._game.tags
            again = name in tags and (name.lower() == "event" or name == next(iter(tags)))
            if self._game.moves or again:
                yield from self.flush()
            self._game.line = self._game.line or self._lines
            value = re.sub(r'\\(["\\])', r"\1", found[2]) if "\\" in found[2] else found[2]
            self._game.tags[name] = " ".join(value.split())
            line = line[found.end() :].lstrip()
        escaped = line.startswith("%") and not self._game.in_comment
        if not line or escaped or (line.startswith("[") and not self._game.moves):
            return
        if _FIRST_MOVE.match(line) and self.closed:
            yield from self.flush()  # the next game has no tags
        self._add_moves(line)

    def flush(self) -> Iterator[GameText]:
        game, self._game, self._characters = self._game, GameText(), 0
        if game.line:
            yield game

    def _tag_in(self, line: str) -> re.Match[str] | None:
        if not line.startswith("["):
            return None
        found = _PLAIN_TAG.fullmatch(line) or _TAG.match(line)
        in_heading = self._game.tags and not self._game.moves
        return found or (_BADLY_QUOTED_TAG.fullmatch(line) if in_heading else None)

    def _add_moves(self, line: str) -> None:
        if self._game.line or _FIRST_MOVE.match(line):
            self._game.line = self._game.line or self._lines
            self._game.moves.append(line)
            opens, closes = line.rfind("{"), line.rfind("}")
            self._game.in_comment = opens > closes or (self._game.in_comment and closes < 0)
