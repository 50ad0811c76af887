"""The inputs that come from the board: material, pawn structure, activity and repetition.

All of it is arithmetic on bitboards. So the same code describes one position from Python's
integers, and a whole data set from numpy's arrays, which is what keeps training quick.
"""

from dataclasses import dataclass
from typing import Any

import chess
import numpy as np

from plyodds_pricer.game.position import Placement

Squares = Any  # a bitboard, or an array of them
Values = dict[str, Any]

_VALUES = (1, 3, 3, 5, 9)  # of a pawn, knight, bishop, rook and queen
_NOT_A, _NOT_H = chess.BB_ALL ^ chess.BB_FILE_A, chess.BB_ALL ^ chess.BB_FILE_H
# A step is a shift, and the squares that it may land on.
_STRAIGHT = ((8, chess.BB_ALL), (-8, chess.BB_ALL), (1, _NOT_A), (-1, _NOT_H))
_DIAGONAL = ((9, _NOT_A), (7, _NOT_H), (-7, _NOT_A), (-9, _NOT_H))
_MIDDLE = 0x00003C3C3C3C0000


@dataclass(frozen=True, slots=True)
class _Side:
    """One colour's men and the squares that they attack, both from pawn to queen."""

    white: bool
    men: tuple[Squares, ...]
    king: Squares
    attacks: tuple[Squares, ...]
    guarded: Squares  # by any man, the king included

    @property
    def material(self) -> Any:
        return sum(value * _count(men) for value, men in zip(_VALUES, self.men, strict=True))


def board_values(placement: Placement) -> Values:
    """Material is counted as it will stand once a recapture that is due has been made."""
    white, black = _sides(placement)
    turn = placement.white_to_move
    gone = _recapture(white, black) * turn | _recapture(black, white) * (1 - turn)
    men = [tuple(each & ~gone for each in side.men) for side in (white, black)]
    counts = np.array([[_count(each) for each in side] for side in men], "f4")
    pawns, knights, bishops, rooks, queens = counts.swapaxes(0, 1)
    pieces = 3 * (knights + bishops) + 5 * rooks + 9 * queens
    total, lead = pieces[0] + pieces[1], pieces[0] - pieces[1]
    white_files, black_files = (_files(side[0]) for side in men)
    files = white_files | black_files
    light_bishops = _count((men[0][2] | men[1][2]) & chess.BB_LIGHT_SQUARES)
    opposite = (bishops[0] == 1) & (bishops[1] == 1) & (light_bishops == 1)
    king_files = _files(white.king), _files(black.king)
    values = {
        "has_material": 1 + 0 * total,
        "pieces": total / 31 - 1,
        "ending": np.exp(-total / 12),
        "lead_pieces": np.tanh(lead / 4),
        "lead_material": np.tanh((lead + pawns[0] - pawns[1]) / 2),
        "lead_material_coarse": np.tanh((lead + pawns[0] - pawns[1]) / 8),
        "imbalance": np.log1p(np.abs(counts[0] - counts[1]).sum(axis=0)),
        "pawn_ending": total == 0,
        "rook_ending": (total > 0) & (total == 5 * (rooks[0] + rooks[1])),
        "queen_ending": (total > 0) & (total == 9 * (queens[0] + queens[1])),
        "opposite_bishops": opposite * np.exp(-np.maximum(total - 6, 0) / 25),
        "unopposed_files": _count(white_files ^ black_files) / 3,
        "open_files": 2 - _count(files) / 4,
        "pawn_span": _span(files) / 4 - 2,
        "blocked_pawns": _count(_ahead(men[0][0], True) & men[1][0]) / 3,
        "pawn_tension": _count(white.attacks[0] & men[1][0]) / 2,
        "kings_apart": _span(king_files[0] | king_files[1]) * total / 200,
        "in_check": ((white.guarded & black.king) | (black.guarded & white.king)) > 0,
    }
    for at, (suffix, own, other) in enumerate((("w", white, black), ("b", black, white))):
        described = {
            "pawns": pawns[at] / 3 - 2,
            "few_pawns": 0.5 ** pawns[at],
            "knights": np.minimum(knights[at], 2) - 1,
            "bishops": np.minimum(bishops[at], 2) - 1,
            "rooks": np.minimum(rooks[at], 2) - 1,
            "queen": np.minimum(queens[at], 1),
            **_pawn_structure(men[at][0], men[1 - at][0], own.white),
            **_activity(own, other, pieces[1 - at] / 31),
        }
        values |= {f"{name}_{suffix}": value for name, value in described.items()}
    return values


def repetition_values(placement: Placement) -> Values:
    quiet, occurrences = np.minimum(placement.quiet_plies, 100) * 1.0, placement.occurrences
    return {
        "has_repetition": 1 + 0 * quiet,
        "repeated": occurrences > 1,
        "threefold": occurrences > 2,
        "quiet": np.log1p(quiet) / 2,
        "fifty_moves": (quiet / 50) ** 2 / 2,
    }


def plain_captures(placement: Placement) -> int:
    """The men that the side to move can take for nothing, or with a man worth no more."""
    white, black = _sides(placement)
    mover, other = (white, black) if placement.white_to_move else (black, white)
    return int(sum(_takeable(mover, other)))


def _sides(placement: Placement) -> tuple[_Side, _Side]:
    empty = (placement.white | placement.black) ^ chess.BB_ALL

    def side(white: bool, own: Squares) -> _Side:
        men = pawns, knights, bishops, rooks, queens = tuple(kind & own for kind in placement[:5])
        attacks = (
            _beside(_ahead(pawns, white)),
            _knight_attacks(knights),
            _slides(bishops, empty, _DIAGONAL),
            _slides(rooks, empty, _STRAIGHT),
            _slides(queens, empty, _STRAIGHT + _DIAGONAL),
        )
        king = placement.kings & own
        guarded = _around(king) ^ king
        for each in attacks:
            guarded = guarded | each
        return _Side(white, men, king, attacks, guarded)

    return side(True, placement.white), side(False, placement.black)


def _takeable(mover: _Side, other: _Side) -> tuple[Squares, ...]:
    """By kind, from pawn to queen."""
    pawn, knight, bishop, rook, queen = mover.attacks
    free = mover.guarded & ~other.guarded | pawn
    minor = free | knight | bishop
    by_kind = (free, minor, minor, minor | rook, minor | rook | queen)
    return tuple(men & attacked for men, attacked in zip(other.men, by_kind, strict=True))


def _recapture(mover: _Side, other: _Side) -> Squares:
    """The most valuable man whose plain capture would bring the material nearer to level."""
    behind, found = other.material - mover.material, mover.king & 0
    for value, men in reversed([*zip(_VALUES, _takeable(mover, other), strict=True)]):
        found = found | (men & ~(men - 1)) * ((value < 2 * behind) & (found == 0))
    return found


def _pawn_structure(own: Squares, theirs: Squares, white: bool) -> Values:
    stopped = _fill(_ahead(theirs, not white), not white)
    passed = own & ~(stopped | _beside(stopped))
    ranks = chess.BB_RANKS if white else chess.BB_RANKS[::-1]
    files = _files(own)
    return {
        "passed": np.minimum(_count(passed), 3) / 2,
        "passed_far": _count(passed & (ranks[4] | ranks[5])) / 2
        + _count(passed & (ranks[5] | ranks[6])),
        "isolated": _count(files & ~_beside(files)) / 2,
        "doubled": _count(own) - _count(files),
        "space": _count(_fill(own, not white)) / 8 - 2,
    }


def _activity(own: _Side, other: _Side, enemy_force: Any) -> Values:
    """`enemy_force` is the other side's pieces, as a share of those it began with."""
    zone, safe = _around(own.king), (other.attacks[0] | own.men[0]) ^ chess.BB_ALL
    front = _ahead(_around(own.king), own.white)
    home = chess.BB_RANK_1 if own.white else chess.BB_RANK_8
    return {
        "mobility": sum(_count(each & safe) for each in own.attacks[1:]) / 15 - 1.5,
        "king_attacked": sum(_count(each & zone) for each in other.attacks) * enemy_force / 2,
        "king_bare": np.maximum(3 - _count(front & own.men[0]), 0) * enemy_force / 2,
        "king_left_home": (own.king & home) == 0,
        "king_central": (own.king & _MIDDLE) > 0,
        "threatened": np.minimum(_count(sum(_takeable(other, own))), 3) / 2,
    }


def _count(squares: Squares) -> Any:
    return squares.bit_count() if isinstance(squares, int) else np.bitwise_count(squares) * 1.0


def _ahead(squares: Squares, white: bool) -> Squares:
    return squares << 8 & chess.BB_ALL if white else squares >> 8


def _beside(squares: Squares) -> Squares:
    return squares << 1 & _NOT_A | squares >> 1 & _NOT_H


def _around(squares: Squares) -> Squares:
    """The squares and their neighbours."""
    row = squares | _beside(squares)
    return row | _ahead(row, True) | _ahead(row, False)


def _fill(squares: Squares, white: bool) -> Squares:
    """The squares and all that lie ahead of them."""
    for shift in (8, 16, 32):
        squares = squares | (squares << shift & chess.BB_ALL if white else squares >> shift)
    return squares


def _files(squares: Squares) -> Squares:
    return _fill(squares, False) & chess.BB_RANK_1


def _span(files: Squares) -> Any:
    """How many files there are from the leftmost to the rightmost."""
    left = right = files
    for shift in (1, 2, 4):
        left, right = left | left >> shift, right | right << shift
    return _count(left & right)


def _knight_attacks(knights: Squares) -> Squares:
    one = _beside(knights)
    two = (knights << 1 & _NOT_A) << 1 & _NOT_A | (knights >> 1 & _NOT_H) >> 1 & _NOT_H
    return (one << 16 | one >> 16 | two << 8 | two >> 8) & chess.BB_ALL


def _slides(men: Squares, empty: Squares, steps: tuple[tuple[int, int], ...]) -> Squares:
    attacked = men & 0
    for shift, landing in steps:
        ray = men
        while ray if isinstance(ray, int) else ray.any():
            ray = (ray << shift if shift > 0 else ray >> -shift) & landing
            attacked, ray = attacked | ray, ray & empty
    return attacked
