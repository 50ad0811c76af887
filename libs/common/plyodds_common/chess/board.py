"""What the rules of chess alone say about a position."""

import chess

from plyodds_common.chess.wdl import Wdl

WHITE_WINS = Wdl(1.0, 0.0, 0.0)
DRAWN = Wdl(0.0, 1.0, 0.0)
BLACK_WINS = Wdl(0.0, 0.0, 1.0)


def start_board(start_fen: str | None) -> chess.Board:
    board = chess.Board(start_fen) if start_fen else chess.Board()
    if not board.is_valid():
        raise ValueError(f"impossible start position: {start_fen}")
    return board


def play(board: chess.Board, uci: str) -> None:
    """Make a move, refusing an illegal one: Stockfish can crash on what follows it."""
    board.push(board.parse_uci(uci))


def certain_result(board: chess.Board) -> Wdl | None:
    """The result if the game is over without anyone having to claim it."""
    outcome = board.outcome()
    if outcome is None:
        return DRAWN if _walled_off(board) else None
    if outcome.winner is None:
        return DRAWN
    return WHITE_WINS if outcome.winner == chess.WHITE else BLACK_WINS


def _walled_off(board: chess.Board) -> bool:
    """Only kings and blocked pawns are left, and neither king can ever take one."""
    if board.occupied != board.kings | board.pawns or board.has_legal_en_passant():
        return False
    white, black = (board.pieces_mask(chess.PAWN, side) for side in (chess.WHITE, chess.BLACK))
    if (chess.shift_up(white) | chess.shift_down(black)) & ~board.pawns:
        return False
    white_attacks = chess.shift_up_left(white) | chess.shift_up_right(white)
    black_attacks = chess.shift_down_left(black) | chess.shift_down_right(black)
    if white_attacks & black:
        return False
    return not (
        _reach(board.pieces_mask(chess.KING, chess.WHITE), white | black_attacks) & black
        or _reach(board.pieces_mask(chess.KING, chess.BLACK), black | white_attacks) & white
    )


def _reach(squares: int, barred: int) -> int:
    while True:
        wider = squares
        for square in chess.scan_forward(squares):
            wider |= chess.BB_KING_ATTACKS[square] & ~barred
        if wider == squares:
            return squares
        squares = wider
