"""Reading PGN. Games are split and their tags read at once; moves are parsed only on demand."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import cast

import chess
import chess.pgn

from plyodds_common.board_state import start_board
from plyodds_common.errors import InputError
from plyodds_common.events import MATE, MAX_PLIES, Play
from plyodds_common.files import read_lines
from plyodds_common.tournament import POINTS, Player, Result

_TAG = re.compile(r'\[\s*(\w+)\s*["“](.*?)["”]\s*\](?=\s*(?:\[|$|\d|\{|\*))')
_FIRST_MOVE = re.compile(r"\s*(\{[^}]*\}\s*)?1\s*\.\s*[a-hN♘][a-h1-8]")
_NO_NEWLINE_BETWEEN_GAMES = re.compile(r'(?:1-0|0-1|1/2|\*)\s*(\[\s*Event\s*")')
_CLOCK = re.compile(r"\[%clk\s+(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)")
_EVAL = re.compile(r"\[%eval\s+(#?)([-+]?\d+(?:\.\d+)?)")
_COMMENT = re.compile(r"\{[^}]*\}?|;[^\n]*")
_RESULT_AT_END = re.compile(r"(?:^|\s)(1-0|0-1|1/2-1/2|1/2-0|0-1/2|\*)\s*$")
_PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | {"½": "1/2", "×": "x", "\xa0": " "}
    | dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
)
_DATE_TAGS = ("date", "utcdate", "eventdate")
_STANDARD_VARIANTS = {"", "standard", "chess", "normal", "classical", "from position"}


@dataclass(frozen=True)
class Parsed:
    play: Play
    evals: tuple[int | None, ...]  # the file's %eval after each move, in centipawns for White
    fault: str | None  # why the moves stop early


@dataclass(frozen=True)
class PgnGame:
    number: int  # in its file, from 1
    headers: dict[str, str]
    movetext: str

    @cached_property
    def tags(self) -> dict[str, str]:
        """The headers, with their names in lower case."""
        return {name.lower(): value for name, value in self.headers.items()}

    @property
    def label(self) -> str:
        return f"game {self.number} ({self.white.name} - {self.black.name})"

    @property
    def white(self) -> Player:
        return self._player("white")

    @property
    def black(self) -> Player:
        return self._player("black")

    @property
    def result(self) -> Result:
        tagged = self.tags.get("result", "").translate(_PLAIN_CHARACTERS).replace(" ", "")
        tagged = tagged.replace("0.5", "1/2").replace("0,5", "1/2").replace(":", "-")
        if tagged in POINTS:
            return tagged
        ending = _RESULT_AT_END.search(self._bare_movetext())
        return cast(Result, ending[1]) if ending else "*"

    @property
    def unplayed(self) -> bool:
        """Whether Black never moved, as in a forfeit."""
        return len(re.findall(r"[a-h][1-8]", self._bare_movetext())) < 2

    @property
    def round_and_table(self) -> tuple[int | None, int | None]:
        numbers = [int(digits) for digits in re.findall(r"\d+", self.tags.get("round", ""))]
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

    def parse(self) -> Parsed:
        start_fen = self.tags.get("fen") or None
        line = _MainLine()
        try:
            variant = self.tags.get("variant", "")
            if variant.lower() not in _STANDARD_VARIANTS:
                raise ValueError(f"{variant} is not standard chess")
            if start_board(start_fen) == chess.Board():
                start_fen = None
        except ValueError as error:
            start_fen, line.fault, line.flag = None, str(error), "unsupported"
        else:
            setup = f'[FEN "{start_fen}"]\n\n' if start_fen else ""
            chess.pgn.read_game(io.StringIO(setup + self._tidy_movetext()), Visitor=lambda: line)
        play = Play(
            white=self.white,
            black=self.black,
            year=self.year,
            time_control=self.tags.get("timecontrol") or None,
            start_fen=start_fen,
            moves=tuple(line.moves),
            clocks=tuple(line.clocks),
            flags=(line.flag,) if line.flag else (),
        )
        return Parsed(play, tuple(line.evals), line.fault)

    def _player(self, side: str) -> Player:
        return Player(
            name=self.tags.get(side) or "?",
            rating=self.number_tag(f"{side}elo"),
            title=self.tags.get(f"{side}title") or None,
            fide_id=self.number_tag(f"{side}fideid"),
            team=self.tags.get(f"{side}team") or None,
        )

    def _bare_movetext(self) -> str:
        return _COMMENT.sub(" ", self.movetext).translate(_PLAIN_CHARACTERS)

    def _tidy_movetext(self) -> str:
        text = self.movetext.translate(_PLAIN_CHARACTERS)
        text = re.sub(r"\bo-o(-o)?\b", lambda castling: castling[0].upper(), text)
        # A double forfeit's closing 0-0 would be played as castling.
        return re.sub(r"\b0-0\s*$", "", text) if self.result == "0-0" else text


@dataclass
class _MainLine(chess.pgn.BaseVisitor[None]):
    moves: list[str] = field(default_factory=list)
    clocks: list[float | None] = field(default_factory=list)
    evals: list[int | None] = field(default_factory=list)
    fault: str | None = None
    flag: str | None = None
    _over: bool = False
    _in_hand: str = ""

    def begin_variation(self) -> chess.pgn.SkipType:
        return chess.pgn.SKIP

    def begin_parse_san(self, board: chess.Board, san: str) -> chess.pgn.SkipType | None:
        if len(self.moves) == MAX_PLIES and not self._over:
            self._stop("too_long", f"it has more than {MAX_PLIES:,} plies")
        self._in_hand = f"{board.fullmove_number}{'.' if board.turn else '...'}{san}"
        return chess.pgn.SKIP if self._over else None

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        if not move:
            self._stop("illegal_move", f"illegal move {self._in_hand}")
            return
        self.moves.append(board.uci(move))
        self.clocks.append(None)
        self.evals.append(None)

    def visit_comment(self, comment: str | list[str]) -> None:
        if self._over or not self.moves:
            return
        text = comment if isinstance(comment, str) else " ".join(comment)
        if clock := _CLOCK.search(text):
            self.clocks[-1] = int(clock[1] or 0) * 3600 + int(clock[2]) * 60 + float(clock[3])
        if score := _EVAL.search(text):
            value = float(score[2])
            mate = (MATE - abs(value)) * (-1 if score[2].startswith("-") else 1)
            self.evals[-1] = round(mate if score[1] else value * 100)

    def visit_result(self, result: str) -> None:
        self._over = True

    def handle_error(self, error: Exception) -> None:
        kind = "ambiguous" if isinstance(error, chess.AmbiguousMoveError) else "illegal"
        self._stop("illegal_move", f"{kind} move {self._in_hand}")

    def result(self) -> None:
        return None

    def _stop(self, flag: str, fault: str) -> None:
        self._over, self.flag, self.fault = True, flag, fault


def read_pgn(path: Path) -> Iterator[PgnGame]:
    """Stream a file's games; it is an error if there are none."""
    lines = read_lines(path)
    blank = True

    def watched() -> Iterator[str]:
        nonlocal blank
        for line in lines:
            blank = blank and not line.strip()
            yield line

    count = 0
    for count, (tags, movetext) in enumerate(_split(watched()), start=1):
        yield PgnGame(count, tags, movetext)
    if count == 0:
        cause = "is empty" if blank else "is not a PGN file: it has no tags or moves"
        raise InputError(f"{path} {cause}")


def _split(lines: Iterator[str]) -> Iterator[tuple[dict[str, str], str]]:
    """Tags after moves begin a game, so blank lines may be anywhere or nowhere."""
    tags: dict[str, str] = {}
    moves: list[str] = []
    for line in lines:
        line = line.strip()
        if "Event" in line and (joined := _NO_NEWLINE_BETWEEN_GAMES.search(line)):
            moves.append(line[: joined.start(1)])
            line = line[joined.start(1) :]
        while found := _TAG.match(line):
            name = found[1]
            if moves or (name.lower() == "event" and name in tags):
                yield tags, "\n".join(moves)
                tags, moves = {}, []
            tags[name] = " ".join(re.sub(r'\\(["\\])', r"\1", found[2]).split())
            line = line[found.end() :].lstrip()
        if not line or line.startswith("%") or (line.startswith("[") and not moves):
            continue
        if _FIRST_MOVE.match(line) and moves and _RESULT_AT_END.search(moves[-1]):
            yield tags, "\n".join(moves)  # the next game has no tags
            tags, moves = {}, []
        if tags or moves or _FIRST_MOVE.match(line):
            moves.append(line)
    if tags or moves:
        yield tags, "\n".join(moves)
