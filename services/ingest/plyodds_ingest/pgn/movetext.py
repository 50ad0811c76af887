"""The main line of a game's text, read again cheaply each time that the text grows."""

import re
from dataclasses import dataclass, field

import chess

from plyodds_common.chess.board import start_board
from plyodds_common.messages import MATE, MAX_PLIES

PLAIN_CHARACTERS = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | {"½": "1/2", "×": "x", "\xa0": " ", "…": "..."}
    | dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | dict.fromkeys("♙♟", "")
)

_TOKEN = re.compile(
    r"(?P<comment>\{[^}]*\}?)|;[^\n]*|(?P<bracket>[()])"
    r"|(?P<result>(?:1\s?-\s?0|0\s?-\s?1(?:/2)?|1/2\s?-\s?(?:1/2|0))(?![\w-])|\*)"
    r"|(?P<move>[Oo0]-[Oo0](?:-[Oo0])?|(?<![+=-])--(?![+-])|Z0"
    r"|[^\W\d_]{0,2}[1-8]?[-x:]?[a-h][1-8](?:[-x:]?[a-h][1-8])?(?:=?[QRBNqrbn](?![a-hx]))?)"
)
_TIME = r"\s+(?:(\d{1,3}):)?(\d{1,4}):(\d\d?(?:\.\d+)?)\s*[\],]"
_CLOCK, _ELAPSED = re.compile(rf"\[%clk{_TIME}"), re.compile(rf"\[%emt{_TIME}")
_EVAL = re.compile(r"\[%eval\s+(#?)([-+]?\d{1,6}(?:\.\d+)?)")


@dataclass
class MainLine:
    """Moves as written, each with the comments that follow it."""

    sans: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    ended: bool = False  # by a result or `*`

    def clocks(self) -> list[float | None]:
        return [_seconds(_CLOCK.search(comment)) for comment in self.comments]

    def elapsed(self) -> list[float | None]:
        return [_seconds(_ELAPSED.search(comment)) for comment in self.comments]

    def evals(self) -> list[int | None]:
        return [_centipawns(_EVAL.search(comment)) for comment in self.comments]


def main_line(text: str) -> MainLine:
    line, depth = MainLine(), 0
    for token in _TOKEN.finditer(text if text.isascii() else text.translate(PLAIN_CHARACTERS)):
        kind = token.lastgroup
        if kind == "bracket":
            depth = depth + 1 if token[0] == "(" else max(depth - 1, 0)
        elif depth:
            continue
        elif kind == "move":
            line.sans.append(token[0])
            line.comments.append("")
        elif kind == "comment" and line.comments:
            line.comments[-1] += token[0]
        elif kind == "result":
            line.ended = True
            break
    return line


class MoveReader:
    """Turns written moves into UCI, working only on those that differ from the last call's."""

    def __init__(self) -> None:
        self._start_fen: str | None = None
        self._sans: list[str] = []
        self._moves: list[str] = []
        self.board = chess.Board()  # after the last move that could be read

    def read(self, start_fen: str | None, sans: list[str]) -> tuple[tuple[str, ...], str | None]:
        """The moves up to the first that cannot be played, and what is wrong with that one."""
        if start_fen != self._start_fen or sans[: len(self._sans)] != self._sans:
            self._start_fen, self._sans, self._moves = start_fen, [], []
            self.board = start_board(start_fen)
        board, fault = self.board, None
        for san in sans[len(self._sans) : MAX_PLIES]:
            try:
                move = board.parse_san(san.upper() if san[0] == "o" else san.replace(":", "x"))
                if not move:
                    raise chess.IllegalMoveError
            except ValueError as error:
                number = f"{board.fullmove_number}{'.' if board.turn else '...'}"
                fault = f"{_FAULTS.get(type(error), 'illegal')} move {number}{san}"
                break
            self._sans.append(san)
            self._moves.append(board.uci(move))
            board.push(move)
        board.clear_stack()  # it would be most of a running game's memory
        return tuple(self._moves), fault


_FAULTS: dict[type, str] = {
    chess.AmbiguousMoveError: "ambiguous",
    chess.InvalidMoveError: "unreadable",
}


def _seconds(found: re.Match[str] | None) -> float | None:
    return int(found[1] or 0) * 3600 + int(found[2]) * 60 + float(found[3]) if found else None


def _centipawns(found: re.Match[str] | None) -> int | None:
    if found is None:
        return None
    value = float(found[2])
    mate = (MATE - abs(value)) * (-1 if found[2].startswith("-") else 1)
    return round(mate if found[1] else value * 100)
