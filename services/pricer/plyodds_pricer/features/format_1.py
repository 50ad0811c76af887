"""The inputs of light models of format 1, which the first release made. They must not change.

The full tier takes a few of them as well.
"""

import math
from statistics import fmean

import chess

from plyodds_common.chess.clocks import CONTROL_MOVE, Clocks
from plyodds_common.messages import Search
from plyodds_pricer.game.history import GameHistory, advantage, move_gaps, probe_score
from plyodds_pricer.game.matchup import EVEN_MATCHUP, Matchup
from plyodds_pricer.game.position import read_position

Values = dict[str, float]

_HOLDS_WITHIN = 0.1  # of advantage
_USUAL_LENGTH = 60  # moves
_ENOUGH_HISTORY = 4  # plies


def coarse_score(centipawns: float) -> float:
    return math.tanh(centipawns / 600)


def describe(
    history: GameHistory, matchup: Matchup, deep: bool, thinking: float = 0
) -> list[float]:
    """The features of a scored position, `thinking` seconds after it arose."""
    row: list[float] = []
    for names, values in zip(
        GROUPS.values(), _groups(history, matchup, deep, thinking), strict=True
    ):
        row += values.values() if values else [0.0] * len(names)
    return row


def _groups(h: GameHistory, matchup: Matchup, deep: bool, thinking: float) -> list[Values | None]:
    return [
        _anchor(h, matchup, deep),
        _material(h),
        _repetition(h),
        _momentum(h),
        _difficulty(h, deep),
        _clocks(h, thinking),
        {"draw_tendency": 3 * matchup.draw_tendency},
    ]


def _anchor(h: GameHistory, matchup: Matchup, deep: bool) -> Values:
    score = h.score or 0
    return {
        "deep": deep,
        "lead_white": 1,
        "lead_to_move": 1 if h.position.white_to_move else -1,
        "lead_score_fine": math.tanh(score / 50),
        "lead_score": advantage(score),
        "lead_score_coarse": coarse_score(score),
        "lead_rating": math.tanh(matchup.edge / 4) * 4,
        "rating_draw": max(matchup.draw, -2.5),
        "level": (min(max((matchup.white + matchup.black) / 2, 1500), 2840) - 2400) / 400,
        "opening": math.exp(-h.position.ply / 20),
        "length": min(h.position.ply, 160) / 80,
    }


def _material(h: GameHistory) -> Values:
    position, white, black = h.position, h.position.white, h.position.black
    pieces = white.pieces + black.pieces
    return {
        "has_material": 1,
        "past_control": position.ply >= 2 * CONTROL_MOVE,
        "pieces": pieces / 31 - 1,
        "ending": math.exp(-pieces / 12),
        "lead_pieces": math.tanh((white.pieces - black.pieces) / 4),
        "lead_material": math.tanh((white.pieces + white.pawns - black.pieces - black.pawns) / 2),
        "pawns": (white.pawns + black.pawns) / 6 - 2,
        "few_pawns_w": 0.5**white.pawns,
        "few_pawns_b": 0.5**black.pawns,
        "passed_w": min(white.passed, 2),
        "passed_b": min(black.passed, 2),
        "queen_w": min(white.queens, 1),
        "queen_b": min(black.queens, 1),
        "rook_ending": pieces > 0 and pieces == 5 * position.rooks,
        "opposite_bishops": position.opposite_bishops * math.exp(-(pieces - 6) / 25),
        "unopposed_files": position.unopposed_files / 3,
        "pawn_span": position.pawn_span / 4 - 2,
        "blocked_pawns": position.blocked_pawns / 3,
        "in_check": position.in_check,
    }


def _repetition(h: GameHistory) -> Values:
    position = h.position
    return {
        "has_repetition": 1,
        "repeated": position.occurrences > 1,
        "threefold": position.occurrences > 2,
        "repeats": 2 * h.repeats,
        "quiet": math.log1p(min(position.quiet_plies, 100)) / 2,
        "fifty_moves": min(position.quiet_plies / 50, 2) ** 2 / 2,
    }


def _momentum(h: GameHistory) -> Values | None:
    if h.scored_plies < min(_ENOUGH_HISTORY, h.position.ply):
        return None
    values = {
        "has_momentum": 1,
        "lead_previous": h.previous,
        "lead_quick_mean": h.quick_mean,
        "lead_slow_mean": h.slow_mean,
        "recent_swing": 6 * math.sqrt(h.recent_swing),
        "whole_swing": 8 * math.sqrt(h.whole_swing),
        "level_plies": math.log1p(h.level_plies) / 2,
    }
    for side, conduct in (("w", h.white), ("b", h.black)):
        values[f"recent_loss_{side}"] = 3 * math.sqrt(conduct.recent_loss)
        values[f"total_loss_{side}"] = math.log1p(conduct.total_loss)
        values[f"best_advantage_{side}"] = conduct.best_advantage
    return values


def _difficulty(h: GameHistory, deep: bool) -> Values | None:
    probe = h.probe
    if probe is None:
        return None
    white_to_move = h.position.white_to_move
    sign = 1 if white_to_move else -1
    second, third = move_gaps(probe)
    by_depth = [advantage(score) for score in probe.by_depth or probe.scores[:1]]
    best, later = advantage(probe.scores[0]), by_depth[len(by_depth) // 2 :]
    values = {
        "has_difficulty": 1,
        "lead_shallow": sign * best - advantage(h.score or 0) if deep else 0,
        "lead_deepening": 3 * sign * (best - fmean(later)),
        "unsteady": 2 * math.sqrt(max(later) - min(later)),
        "depth": math.log(min(probe.depth, 30) / 8),
        "holding_moves": ((second < _HOLDS_WITHIN) + (third < _HOLDS_WITHIN)) / 2,
        "dead_level": sum(abs(score) <= 2 for score in probe.scores) / 2,
    }
    for side, conduct, to_move in (
        ("w", h.white, white_to_move),
        ("b", h.black, not white_to_move),
    ):
        values[f"second_gap_{side}"] = math.sqrt(second) * to_move
        values[f"third_gap_{side}"] = math.sqrt(third) * to_move
        values[f"recent_gap_{side}"] = 2 * math.sqrt(conduct.recent_gap)
        values[f"agreement_{side}"] = 4 * (conduct.agreement - 0.5)
    return values


def seconds_left(h: GameHistory, thinking: float = 0) -> tuple[float, float] | None:
    """White's and Black's time, with any bonus that is earned but not yet shown."""
    white, black = h.clocks.time_left(h.clocks.white), h.clocks.time_left(h.clocks.black)
    if white is None or black is None:
        return None
    if h.position.white_to_move:
        return max(white - thinking, 1), black
    return white, max(black - thinking, 1)


def _clocks(h: GameHistory, thinking: float) -> Values | None:
    left = seconds_left(h, thinking)
    if left is None:
        return None
    clocks, move = h.clocks, h.position.ply // 2
    bonus = clocks.bonus_chance if move < CONTROL_MOVE else 0
    to_control = CONTROL_MOVE - move if bonus else 0
    to_go = bonus * to_control + (1 - bonus) * max(_USUAL_LENGTH - move, 20)
    values = {
        "has_clocks": 1,
        "no_increment": 1 - min(clocks.increment, 30) / 30,
        "bonus_ahead": bonus,
        "lead_time": math.tanh((left[0] - left[1]) / 2400),
        "lead_time_ratio": math.log((left[0] + 60) / (left[1] + 60)) / 2,
    }
    white_to_move = h.position.white_to_move
    for side, seconds, conduct, to_move in (
        ("w", left[0], h.white, white_to_move),
        ("b", left[1], h.black, not white_to_move),
    ):
        values[f"time_{side}"] = math.log((min(seconds, 9000) + 60) / 1800) / 1.5
        values[f"trouble_{side}"] = 2 * math.exp(-seconds / 240)
        values[f"per_move_{side}"] = math.log(
            (min(seconds / to_go, 400) + clocks.increment + 5) / 120
        )
        values[f"last_think_{side}"] = math.log((conduct.last_think + 20) / 110) / 2
        values[f"recent_think_{side}"] = math.log((conduct.recent_think + 20) / 110)
        values[f"burnt_{side}"] = math.log1p(conduct.burnt / 200) / 2
        values[f"thinking_{side}"] = math.log1p(thinking / 200) * to_move
    return values


def _names_by_group() -> dict[str, tuple[str, ...]]:
    """Read off a position in which every group is known, so names cannot drift from values."""
    probe = Search(nodes=1, depth=1, scores=(0,), moves=("e2e4",), by_depth=(0,))
    clocks = Clocks().after(True, 60).after(False, 60)
    known = GameHistory(read_position(chess.Board()), clocks, probe, probe_score(probe, True))
    groups = ("anchor", "material", "repetition", "momentum", "difficulty", "clocks", "players")
    values = _groups(known, EVEN_MATCHUP, deep=False, thinking=0)
    return {group: tuple(each or ()) for group, each in zip(groups, values, strict=True)}


GROUPS = _names_by_group()
NAMES = tuple(name for names in GROUPS.values() for name in names)
GROUP_OF = tuple(group for group, names in enumerate(GROUPS.values()) for _ in names)
