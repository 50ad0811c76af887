"""Reading PGN. Games are split and their tags read at once; moves are parsed only on demand."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import cast

import chess

from plyodds_common.errors import InputError
from plyodds_common.files import read_lines
from plyodds_common.messages import MAX_PLIES, Play
from plyodds_common.tournament.model import POINTS, Player, Result, shared
from plyodds_ingest.pgn.elapsed import clocks_from_elapsed
from plyodds_ingest.pgn.movetext import PLAIN_CHARACTERS, MainLine, MoveReader, main_line
from plyodds_ingest.pgn.splitter import MAX_GAME_CHARACTERS, RESULT_AT_END, GameText, Splitter

_COMMENT = re.compile(r"\{[^}]*\}?|;[^\n]*")
_NAMING_TAGS = ("event", "round", "stage", "chaptername", "broadcasturl")
_DATE_TAGS = ("date", "utcdate", "eventdate")
_STANDARD_VARIANTS = {"", "standard", "chess", "normal", "classical", "from position"}


@dataclass(frozen=True)
class Parsed:
    play: Play
    evals: tuple[int | None, ...]  # the file's %eval after each move, in centipawns for White
    fault: str | None  # why the moves stop early
    unread: tuple[str, ...] = ()  # the moves from there on, as written
    cut: bool = False  # the text breaks off, with no result or `*`
    elapsed: bool = False  # the clocks were worked out from %emt


@dataclass(frozen=True)
class PgnGame:
    number: int  # in its file, from 1
    headers: dict[str, str]
    movetext: str
    place: str = field(default="", compare=False)  # its file and line, for messages

    @cached_property
    def tags(self) -> dict[str, str]:
        """The headers, with their names in lower case."""
        return {sys.intern(name.lower()): value for name, value in self.headers.items()}

    @property
    def label(self) -> str:
        place = f" at {self.place}" if self.place else ""
        return f"game {self.number} ({self.white.name} - {self.black.name}){place}"

    @cached_property
    def white(self) -> Player:
        return self._player("white")

    @cached_property
    def black(self) -> Player:
        return self._player("black")

    @property
    def result(self) -> Result:
        tagged = self.tags.get("result", "").translate(PLAIN_CHARACTERS).replace(" ", "")
        tagged = tagged.replace("0.5", "1/2").replace("0,5", "1/2").replace(":", "-")
        if tagged in POINTS:
            return tagged
        ending = RESULT_AT_END.search(self._bare_movetext())
        return cast(Result, ending[1]) if ending else "*"

    @property
    def unplayed(self) -> bool:
        """Whether Black never moved, as in a forfeit."""
        return self.length < 2

    @property
    def placeholder(self) -> bool:
        """What Lichess sends for a round with no games."""
        return self.white.name == self.black.name == "?" and self.unplayed

    @property
    def length(self) -> int:
        """About as many as its plies, without the cost of reading them."""
        return len(re.findall(r"[a-h][1-8]", self._bare_movetext()))

    def in_round(self, number: int) -> "PgnGame":
        if self.round_and_table[0] == number:
            return self
        others = {name: value for name, value in self.headers.items() if name.lower() != "round"}
        return replace(self, headers=others | {"Round": str(number)})

    def without_moves(self) -> "PgnGame":
        """All that a tournament needs of it: its tags, its result, and whether it was played."""
        played = "" if self.unplayed else "1. e4 e5 "
        return replace(self, headers=self.headers | {"Result": self.result}, movetext=played)

    @property
    def round_and_table(self) -> tuple[int | None, int | None]:
        numbers = [int(digits) for digits in re.findall(r"\d{1,9}", self.tags.get("round", ""))]
        first, second, *_ = [*numbers, None, None]
        return first or None, second

    @property
    def year(self) -> int | None:
        years = (re.search(r"(19|20)\d\d", self.tags.get(tag, "")) for tag in _DATE_TAGS)
        return next((int(found[0]) for found in years if found), None)

    @property
    def day(self) -> date | None:
        for tag in _DATE_TAGS:
            if found := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)", self.tags.get(tag, "")):
                try:
                    return date(*map(int, found.groups()))
                except ValueError:
                    continue
        return None

    def number_tag(self, name: str) -> int | None:
        """A tag's positive whole number; 0, `-` and `?` all mean unknown."""
        found = re.fullmatch(r"(\d{1,10})(\.0+)?", self.tags.get(name, ""))
        return (int(found[1]) or None) if found else None

    @property
    def refusal(self) -> str | None:
        """Why it is not a game of standard chess, if it is not."""
        variant, fen = self.tags.get("variant", ""), self.tags.get("fen")
        if variant.lower() not in _STANDARD_VARIANTS:
            return f"{variant} is not standard chess"
        try:
            if not fen or chess.Board(fen).is_valid():
                return None
            if _is_chess960(fen):
                return "Chess960 is not standard chess"
        except ValueError:
            return f"unreadable start position: {fen}"
        return f"impossible start position: {fen}"

    @property
    def heading(self) -> Play:
        """The players, year and time control, without the cost of reading the moves."""
        named = " ".join(self.tags.get(tag, "") for tag in _NAMING_TAGS)
        return Play(white=self.white, black=self.black, year=self.year).with_time_control(
            self.tags.get("timecontrol") or None, armageddon="armageddon" in named.lower()
        )

    def parse(self, reader: MoveReader | None = None) -> Parsed:
        """Given the `reader` of an earlier text of this game, only new moves cost any work."""
        heading = self.heading
        if refusal := self.refusal:
            return Parsed(heading.model_copy(update={"flags": ("unsupported",)}), (), refusal)
        fen = self.tags.get("fen")
        start_fen = fen if fen and chess.Board(fen) != chess.Board() else None
        line = self._main_line()
        moves, fault = (reader or MoveReader()).read(start_fen, line.sans)
        plies = len(moves)
        flags: tuple[str, ...] = ("illegal_move",) if fault else ()
        if len(line.sans) > plies and not fault:
            flags, fault = ("too_long",), f"it has more than {MAX_PLIES:,} plies"
        clocks = line.clocks()[:plies]
        elapsed = "%emt" in self.movetext and not any(clocks)
        if elapsed:
            clocks = clocks_from_elapsed(line.elapsed()[:plies], heading.control)
        played = {"start_fen": start_fen, "moves": moves, "clocks": tuple(clocks), "flags": flags}
        return Parsed(
            play=heading.model_copy(update=played),
            evals=tuple(line.evals()[:plies]) if "%eval" in self.movetext else (None,) * plies,
            fault=fault,
            unread=tuple(line.sans[plies:]),
            cut=bool(line.sans) and not line.ended,
            elapsed=elapsed and any(clocks),
        )

    def _main_line(self) -> MainLine:
        line = main_line(self.movetext)
        # A double forfeit's closing 0-0 would be played as castling.
        if not line.ended and line.sans[-1:] == ["0-0"] and self.result == "0-0":
            return MainLine(line.sans[:-1], line.comments[:-1], ended=True)
        return line

    def _player(self, side: str) -> Player:
        player = Player(
            name=self.tags.get(side) or "?",
            rating=self.number_tag(f"{side}elo"),
            title=self.tags.get(f"{side}title") or None,
            fide_id=self.number_tag(f"{side}fideid"),
            team=self.tags.get(f"{side}team") or None,
        )
        return shared(player)

    def _bare_movetext(self) -> str:
        text = _COMMENT.sub(" ", self.movetext)
        return text if text.isascii() else text.translate(PLAIN_CHARACTERS)


def _is_chess960(fen: str) -> bool:
    board = chess.Board(fen, chess960=True)
    return board.is_valid() and board.has_chess960_castling_rights()


def read_pgn(path: Path) -> Iterator[PgnGame]:
    """Stream a file's games; it is an error if there are none."""
    splitter, blank, count = Splitter(str(path)), True, 0

    def texts() -> Iterator[GameText]:
        nonlocal blank
        for line in read_lines(path):
            blank = blank and not line.strip()
            yield from splitter.feed(line)
        yield from splitter.flush()

    for count, text in enumerate(texts(), start=1):
        yield PgnGame(count, text.tags, "\n".join(text.moves), f"{path}, line {text.line}")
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
