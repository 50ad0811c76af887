"""A position as a network sees it: Lc0's INPUT_CLASSICAL_112_PLANE."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import chess
import numpy as np

from plyodds_common.chess.board import play, start_board
from plyodds_engine.lc0.policy import legal_entries

PLANES = 112
_STEPS, _STEP_PLANES, _CLOCK_PLANE = 8, 13, 109


class _Step(NamedTuple):
    white: tuple[int, ...]  # a mask for each kind of piece
    black: tuple[int, ...]
    repeated: int  # all ones or all zeros


@dataclass(frozen=True, slots=True)
class NetInput:
    """One position and its recent history, ready to be encoded for a network."""

    masks: list[int]  # by plane, as White sees the board
    white_to_move: bool
    halfmove_clock: int
    entries: dict[str, int]  # of the legal moves


class PositionHistory:
    """A game's positions so far. Making a move costs the same however long the game is."""

    def __init__(self, start_fen: str | None) -> None:
        self.start_fen, self.board = start_fen, start_board(start_fen)
        self.moves: list[str] = []
        self._seen: Counter[tuple[object, ...]] = Counter()
        self._steps = [_before(self.board)] * (_STEPS - 1)
        self._record_position()

    def push(self, move: str) -> None:
        play(self.board, move)
        self.moves.append(move)
        self._record_position()

    def input(self) -> NetInput:
        board, masks = self.board, []
        for white, black, repeated in reversed(self._steps):
            masks += [*white, *black, repeated] if board.turn else [*black, *white, repeated]
        for side in (board.turn, not board.turn):
            masks.append(chess.BB_ALL * board.has_queenside_castling_rights(side))
            masks.append(chess.BB_ALL * board.has_kingside_castling_rights(side))
        masks += [chess.BB_ALL * (not board.turn), 0, 0, chess.BB_ALL]
        return NetInput(masks, board.turn, board.halfmove_clock, legal_entries(board))

    def _record_position(self) -> None:
        board = self.board
        white, black = _pieces(board)
        capturable = board.ep_square if board.has_pseudo_legal_en_passant() else None
        key = (white, black, board.turn, board.clean_castling_rights(), capturable)
        step = _Step(white, black, chess.BB_ALL * (self._seen[key] > 0))
        self._steps = [*self._steps[1 - _STEPS :], step]
        self._seen[key] += 1


def encode(inputs: Sequence[NetInput]) -> Any:
    """A float32 array [position, plane, rank, file]."""
    masks = np.array([each.masks for each in inputs], "<u8")
    turned = [not each.white_to_move for each in inputs]
    masks[turned] = masks[turned].byteswap()  # a byte is a rank
    bits = np.unpackbits(masks.view(np.uint8), axis=1, bitorder="little")
    planes = bits.reshape(-1, PLANES, 8, 8).astype(np.float32)
    planes[:, _CLOCK_PLANE] = np.array([each.halfmove_clock for each in inputs])[:, None, None]
    return planes


def _pieces(board: chess.Board) -> tuple[tuple[int, ...], tuple[int, ...]]:
    kinds = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
    black, white = board.occupied_co
    return tuple(kind & white for kind in kinds), tuple(kind & black for kind in kinds)


def _before(start: chess.Board) -> _Step:
    """What stands in for the time before the first position."""
    if start.board_fen() == chess.STARTING_BOARD_FEN and start.turn:
        nothing = (0,) * (_STEP_PLANES // 2)
        return _Step(nothing, nothing, 0)
    board = start.copy(stack=False)
    if start.ep_square is not None:  # the pawn that has just moved goes back
        forward = -8 if start.turn else 8
        pawn = board.remove_piece_at(start.ep_square + forward)
        board.set_piece_at(start.ep_square - forward, pawn)
    return _Step(*_pieces(board), 0)
