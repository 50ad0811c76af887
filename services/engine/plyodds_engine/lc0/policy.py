"""Where each move is in a network's policy output."""

import chess

_PROMOTIONS = (chess.QUEEN, chess.ROOK, chess.BISHOP)  # a knight's has the plain move's entry


def _entries() -> list[chess.Move]:
    def reach(square: chess.Square) -> int:
        lines = (chess.BB_RANK_ATTACKS, chess.BB_FILE_ATTACKS, chess.BB_DIAG_ATTACKS)
        return chess.BB_KNIGHT_ATTACKS[square] | sum(line[square][0] for line in lines)

    plain = [chess.Move(a, b) for a in chess.SQUARES for b in chess.scan_forward(reach(a))]
    return plain + [
        chess.Move(chess.A7 + a, chess.A8 + b, piece)
        for a in range(8)
        for b in range(max(a - 1, 0), min(a + 2, 8))
        for piece in _PROMOTIONS
    ]


ENTRIES = _entries()
_INDEX = {(m.from_square, m.to_square, m.promotion): at for at, m in enumerate(ENTRIES)}


def legal_entries(board: chess.Board) -> dict[str, int]:
    """By UCI move. The board is turned for Black, and castling is king takes rook."""
    flip, king, entries = 0 if board.turn else 56, board.king(board.turn), {}
    for move in board.generate_legal_moves():
        start, end = move.from_square, move.to_square
        if start == king and abs(end - start) == 2:
            end = start + 3 if end > start else start - 4
        promotion = None if move.promotion == chess.KNIGHT else move.promotion
        entries[move.uci()] = _INDEX[start ^ flip, end ^ flip, promotion]
    return entries
