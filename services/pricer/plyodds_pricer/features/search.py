"""The inputs that come from Stockfish's probes."""

import math
from statistics import fmean

import chess

from plyodds_common.messages import Search
from plyodds_pricer.features.board import plain_captures
from plyodds_pricer.game.history import advantage
from plyodds_pricer.game.position import Placement

Values = dict[str, float]

MATE_SCALED = 4.5
_LARGEST_SCALED = 3.7  # twenty pawns
_MATE_SCORES = 30_000
_HOLDS_WITHIN = 0.1  # of advantage


def scaled(centipawns: float) -> float:
    """A score as the networks read it: in pawns near zero, and logarithmic beyond."""
    if abs(centipawns) > _MATE_SCORES:
        return math.copysign(MATE_SCALED, centipawns)
    return max(min(math.asinh(centipawns / 100), _LARGEST_SCALED), -_LARGEST_SCALED)


def in_centipawns(score: float) -> float:
    """The inverse of `scaled`, short of mate."""
    return 100 * math.sinh(score)


def is_plain_capture(move: str, placement: Placement, last_move: str | None) -> bool:
    """Whether a move takes back, or takes what is left hanging: nobody has to look for it."""
    square = move[2:4]
    if last_move and last_move[2:4] == square:
        return True
    return bool(plain_captures(placement) & chess.BB_SQUARES[chess.parse_square(square)])


def hard_gaps(probe: Search, plain: bool) -> tuple[float, float]:
    """The advantage that the second and third best moves give up, where the best must be found."""
    best, *others = map(advantage, probe.scores)
    gaps = [] if plain else [max(best - other, 0) for other in others]
    return (gaps[0], gaps[-1]) if gaps else (0, 0)


def reading_values(probe: Search, plain: bool, before: Search | None, move: str | None) -> Values:
    """What the score filter reads, for the side to move. `move` was played after `before`."""
    best = scaled(probe.scores[0])
    by_depth = [scaled(score) for score in probe.by_depth] or [best]
    later = by_depth[len(by_depth) // 2 :]
    others = [scaled(score) for score in probe.scores[1:]] or [best]
    listed = before.moves if before else ()
    rank = listed.index(move) if move in listed else None
    given_up = [scaled(before.scores[0]) - scaled(s) for s in before.scores] if before else [0.0]
    return {
        "has_probe": 1,
        "best_line": best,
        "recheck": best if probe.recheck is None else scaled(probe.recheck),
        "last_depth": by_depth[-1],
        "depth_before": by_depth[-2:][0],
        "later_depths": fmean(later),
        "second_line": math.tanh(best - others[0]),
        "third_line": math.tanh(best - others[-1]),
        "depths_range": math.sqrt(max(later) - min(later)),
        "depth": math.log(min(probe.depth, 30) / 8),
        "bound": probe.bound,
        "exact": probe.bound == 0,
        "zeros": sum(abs(score) <= 2 for score in probe.scores) / 2,
        "only_move": len(probe.scores) == 1,
        "plain_capture": plain,
        "has_before": before is not None,
        "played_best": rank == 0,
        "played_listed": rank is not None,
        "played_gave_up": math.tanh(given_up[-1 if rank is None else rank]),
        "expected_reply": before is not None and before.pv[:2] == (move, probe.moves[0]),
    }


def difficulty_values(probe: Search, plain: bool, white_to_move: bool) -> Values:
    second, third = hard_gaps(probe, plain)
    values = {
        "has_difficulty": 1,
        "dead_level": sum(abs(score) <= 2 for score in probe.scores) / 2,
        "holding_moves": ((second < _HOLDS_WITHIN) + (third < _HOLDS_WITHIN)) / 2 - 0.8,
    }
    for suffix, to_move in (("w", white_to_move), ("b", not white_to_move)):
        values[f"second_gap_{suffix}"] = math.sqrt(second) * to_move
        values[f"third_gap_{suffix}"] = math.sqrt(third) * to_move
    return values
