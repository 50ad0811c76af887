"""Which ending a position is, and what every strong player knows of its result."""

from dataclasses import dataclass
from typing import NamedTuple

import chess

MOST_MEN = 6  # kings included

OTHER = "this ending"
WRONG_BISHOP = "a rook's pawn that cannot drive the king from the corner"
BISHOP_AND_KNIGHT = "bishop and knight against king"
TWO_KNIGHTS = "two knights against king"
LEVEL_PIECES = "one piece each"
BARE_KING = "a bare king"
# Those whose result takes no skill to get, only time.
EFFORTLESS = (BARE_KING, WRONG_BISHOP, TWO_KNIGHTS, LEVEL_PIECES)

_VALUES = {"Q": 9, "R": 5, "B": 3, "N": 3, "P": 1}
_DRAWN = {
    "NNv": TWO_KNIGHTS,
    "RvB": "rook against bishop",
    "RvN": "rook against knight",
    "RBvR": "rook and bishop against rook",
    "RNvR": "rook and knight against rook",
} | dict.fromkeys(("QvQ", "RvR", "BvB", "BvN", "NvB", "NvN"), LEVEL_PIECES)
# With the plies that best play usually needs to mate or win a piece.
_WON = {
    "Qv": (BARE_KING, 12),
    "Rv": (BARE_KING, 22),
    "BBv": (BARE_KING, 26),
    "BNv": (BISHOP_AND_KNIGHT, 52),
    "QvB": ("queen against a minor piece", 12),
    "QvN": ("queen against a minor piece", 14),
    "QvR": ("queen against rook", 36),
}
_WITH_PAWNS = {
    "v": "a pawn ending",
    "RvR": "a rook ending",
    "QvQ": "a queen ending",
    "Rv": "rook against pawns",
} | dict.fromkeys(("BvB", "BvN", "NvB", "NvN"), "a minor-piece ending")


class Verdict(NamedTuple):
    """The result with best play, the fifty-move rule aside."""

    winner: chess.Color | None  # None for a draw
    plies: int | None = None  # that the winner needs to reach mate, a capture or a pawn move


@dataclass(frozen=True, slots=True)
class Ending:
    """A position with few men, or one that a rule settles."""

    family: str  # in words; each has its own rates
    stronger: chess.Color  # by material
    pawnless: bool
    can_mate: tuple[bool, bool]  # by colour; a side that cannot does not win on time either
    epd: str  # by which a tablebase's verdict is kept
    usual: Verdict | None = None  # for the family; an engine may know better
    proven: bool = False  # the stronger side cannot win, whatever an engine says


def read_ending(board: chess.Board) -> Ending | None:
    few_men = board.occupied.bit_count() <= MOST_MEN
    holder = next((side for side in chess.COLORS if _holds_corner(board, side)), None)
    if holder is None and not few_men:
        return None
    men = [_men(board, side) for side in (chess.BLACK, chess.WHITE)]
    worth = [sum(map(_VALUES.__getitem__, each)) for each in men]
    stronger = worth[chess.WHITE] >= worth[chess.BLACK] if holder is None else not holder
    family, usual = _family(board, f"{men[stronger]}v{men[not stronger]}", stronger)
    return Ending(
        family=family if holder is None else WRONG_BISHOP,
        stronger=stronger,
        pawnless=not board.pawns,
        can_mate=(
            not board.has_insufficient_material(False),
            not board.has_insufficient_material(True),
        ),
        epd=board.epd(),
        usual=usual if holder is None else Verdict(None),
        proven=holder is not None,
    )


def _men(board: chess.Board, side: chess.Color) -> str:
    """Such as `RBP`, without the king."""
    counts = (board.pieces_mask(chess.PIECE_SYMBOLS.index(k.lower()), side) for k in _VALUES)
    return "".join(kind * mask.bit_count() for kind, mask in zip(_VALUES, counts, strict=True))


def _family(board: chess.Board, men: str, stronger: chess.Color) -> tuple[str, Verdict | None]:
    if _piece_falls(board):
        return OTHER, None
    if board.pawns:
        return _WITH_PAWNS.get(men.replace("P", ""), OTHER), None
    if men in _DRAWN:
        return _DRAWN[men], Verdict(None)
    if men not in _WON:
        return OTHER, None
    family, plies = _WON[men]
    if family == BISHOP_AND_KNIGHT:
        light = board.bishops & chess.BB_LIGHT_SQUARES
        corners = (chess.A8, chess.H1) if light else (chess.A1, chess.H8)
        away = min(chess.square_distance(_king(board, not stronger), each) for each in corners)
        plies = min(25 + 10 * away, plies)
    return family, Verdict(stronger, plies)


def _piece_falls(board: chess.Board) -> bool:
    """Whether the side to move can win or trade a piece, and so leave the ending."""
    for move in board.generate_legal_moves(to_mask=board.occupied & ~board.pawns):
        taker, taken = (board.piece_at(square) for square in (move.from_square, move.to_square))
        assert taker and taken
        worth = [_VALUES.get(piece.symbol().upper(), 0) for piece in (taker, taken)]
        if worth[1] >= worth[0] or not board.is_attacked_by(not board.turn, move.to_square):
            return True
    return False


def _holds_corner(board: chess.Board, defender: chess.Color) -> bool:
    """Against rook's pawns, with at most bishops that miss their corner, a king there draws."""
    if board.occupied & ~(board.kings | board.pawns | board.bishops):
        return False
    if defender == chess.WHITE:
        board = board.copy(stack=False).mirror()
    if board.pawns & board.occupied_co[chess.WHITE] & chess.BB_FILE_A:
        board = board.copy(stack=False).transform(chess.flip_horizontal)
    # Now White's pawns should be making for h8, a dark square.
    pawns, bishops = (board.pieces_mask(kind, chess.WHITE) for kind in (chess.PAWN, chess.BISHOP))
    if not pawns or pawns & ~chess.BB_FILE_H or bishops & chess.BB_DARK_SQUARES:
        return False
    own = board.occupied_co[chess.BLACK] & ~board.kings
    if own & (board.bishops | chess.BB_FILE_G):  # either could be taken by a pawn, off its file
        return False
    away = chess.square_distance(_king(board, chess.BLACK), chess.H8)
    late = away - (board.turn == chess.BLACK)
    return away <= 1 or (
        late <= 2
        and not own
        and pawns.bit_count() == 1 >= bishops.bit_count()
        and 7 - chess.square_rank(chess.msb(pawns)) >= late + 2
        and chess.square_distance(_king(board, chess.WHITE), chess.G7) > late
    )


def _king(board: chess.Board, side: chess.Color) -> chess.Square:
    return chess.msb(board.pieces_mask(chess.KING, side))
