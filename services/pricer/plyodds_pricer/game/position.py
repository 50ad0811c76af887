"""What the board itself says: material, structure, and how near a draw by rule is."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import chess

from plyodds_common.chess.board import certain_result
from plyodds_common.chess.wdl import Wdl
from plyodds_pricer.endings.theory import Ending, read_ending

_VALUES = {chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


class Placement(NamedTuple):
    """A position as whole numbers, the first eight of them bitboards.

    In the lab, each field is an array with a number for each of many positions.
    """

    pawns: Any
    knights: Any
    bishops: Any
    rooks: Any
    queens: Any
    kings: Any
    white: Any
    black: Any
    white_to_move: Any
    quiet_plies: Any  # since a capture or a pawn move
    occurrences: Any  # up to 3

    @classmethod
    def of(cls, board: chess.Board) -> Self:
        repeated = board.halfmove_clock >= 4 and board.is_repetition(2)
        return cls(
            *(board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings),
            board.occupied_co[chess.WHITE],
            board.occupied_co[chess.BLACK],
            int(board.turn),
            board.halfmove_clock,
            1 + repeated + (repeated and board.is_repetition(3)),
        )


@dataclass(frozen=True, slots=True)
class SidePosition:
    """One side's material."""

    pieces: int  # in pawns, without the pawns
    pawns: int
    passed: float  # passed pawns, each worth more the further it has gone
    queens: int


@dataclass(frozen=True, slots=True)
class Position:
    """What the rules and the board say after one ply."""

    placement: Placement
    ply: int  # from the first move of a game, even where the record starts later
    white_to_move: bool
    white: SidePosition
    black: SidePosition
    rooks: int
    opposite_bishops: bool
    unopposed_files: int  # with only one side's pawns
    pawn_span: int  # files from the leftmost pawn to the rightmost
    blocked_pawns: int
    in_check: bool
    quiet_plies: int  # since a capture or a pawn move
    occurrences: int  # up to 3
    certain: Wdl | None
    ending: Ending | None

    @property
    def material(self) -> int:
        return self.white.pieces + self.white.pawns + self.black.pieces + self.black.pawns


def read_position(board: chess.Board) -> Position:
    white_pawns, black_pawns = (board.pawns & board.occupied_co[c] for c in (True, False))
    white_files, black_files = _files(white_pawns), _files(black_pawns)
    files = white_files | black_files
    bishops = [board.bishops & side for side in board.occupied_co]
    placement = Placement.of(board)
    return Position(
        placement=placement,
        ply=board.ply(),
        white_to_move=board.turn,
        white=_side(board, chess.WHITE, white_pawns, black_pawns),
        black=_side(board, chess.BLACK, *map(chess.flip_vertical, (black_pawns, white_pawns))),
        rooks=board.rooks.bit_count(),
        opposite_bishops=all(each.bit_count() == 1 for each in bishops)
        and (board.bishops & chess.BB_LIGHT_SQUARES).bit_count() == 1,
        unopposed_files=(white_files ^ black_files).bit_count(),
        pawn_span=files.bit_length() - (files & -files).bit_length() + bool(files),
        blocked_pawns=(chess.shift_up(white_pawns) & black_pawns).bit_count(),
        in_check=board.is_check(),
        quiet_plies=board.halfmove_clock,
        occurrences=placement.occurrences,
        certain=certain_result(board),
        ending=read_ending(board),
    )


def _files(pawns: int) -> int:
    return _filled_down(pawns) & chess.BB_RANK_1


def _filled_down(squares: int) -> int:
    for shift in (8, 16, 32):
        squares |= squares >> shift
    return squares


def _side(board: chess.Board, colour: chess.Color, pawns: int, their_pawns: int) -> SidePosition:
    """The pawns are given as if this side moved up the board."""
    guarded = _filled_down(their_pawns >> 8)
    guarded |= chess.shift_left(guarded) | chess.shift_right(guarded)
    return SidePosition(
        pieces=sum(v * board.pieces_mask(kind, colour).bit_count() for kind, v in _VALUES.items()),
        pawns=pawns.bit_count(),
        passed=sum(chess.square_rank(s) / 6 for s in chess.scan_forward(pawns & ~guarded)),
        queens=board.pieces_mask(chess.QUEEN, colour).bit_count(),
    )
