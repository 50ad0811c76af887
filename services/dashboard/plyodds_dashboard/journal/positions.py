"""A game's moves as positions and clock readings."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import chess

from plyodds_common.chess.board import play, start_board


class BoardPosition(NamedTuple):
    """A game's position and clocks after some ply."""

    ply: int = 0
    fen: str = f"{chess.STARTING_BOARD_FEN} w"  # the pieces, and the side to move
    move: str | None = None  # the one that led here, in UCI
    white_clock: float | None = None
    black_clock: float | None = None


class PositionTracker:
    """A board that follows a game as far as its moves are legal."""

    def __init__(self, start_fen: str | None) -> None:
        self._stuck = False
        try:
            self.board = start_board(start_fen)
        except ValueError:
            self.board, self._stuck = chess.Board.empty(), True
        self._clocks: dict[chess.Color, float | None] = dict.fromkeys(chess.COLORS)

    @property
    def position(self) -> BoardPosition:
        board = self.board
        return BoardPosition(
            len(board.move_stack),
            f"{board.board_fen()} {'w' if board.turn else 'b'}",
            board.peek().uci() if board.move_stack else None,
            self._clocks[chess.WHITE],
            self._clocks[chess.BLACK],
        )

    def steps(self, moves: Sequence[str], clocks: Sequence[float | None]) -> Iterator[None]:
        """Yield after each move. A clock that was not read is unknown: never stale, never zero."""
        for move, clock in zip(moves, clocks, strict=True):
            if self._stuck:
                return
            mover = self.board.turn
            try:
                play(self.board, move)
            except ValueError:
                self._stuck = True
            else:
                self._clocks[mover] = clock or None
                yield

    def follow(self, moves: Sequence[str], clocks: Sequence[float | None]) -> None:
        for _ in self.steps(moves, clocks):
            pass

    def san(self, uci: str) -> str | None:
        """How a move from here is written, if it is legal."""
        with contextlib.suppress(ValueError):
            return self.board.san(self.board.parse_uci(uci))
        return None


def move_number(start_fen: str | None, ply: int) -> int:
    """The number of the move that led to a ply; 0 at the start of a game."""
    return (_first_ply(start_fen) + ply + 1) // 2


def numbered(start_fen: str | None, ply: int, san: str) -> str:
    """The move that led to a ply, as 23. Nf3 or 23... Nf6."""
    by_white = (_first_ply(start_fen) + ply) % 2
    return f"{move_number(start_fen, ply)}{'.' if by_white else '...'} {san}"


def _first_ply(start_fen: str | None) -> int:
    return PositionTracker(start_fen).board.ply() if start_fen else 0
