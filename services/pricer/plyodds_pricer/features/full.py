"""The full tier's inputs: the light price, and a network's view beside Stockfish's.

Names follow the rule in `ply`.
"""

import math
from typing import Any

import numpy as np

from plyodds_common.messages import NetView, Search
from plyodds_pricer.features.format_1 import NAMES, Values
from plyodds_pricer.game.history import advantage

_CONTEXT = ("lead_to_move", "lead_score", "level", "pieces", "trouble_w", "trouble_b", "deep")
_CONTEXT_COLUMNS = [NAMES.index(name) for name in _CONTEXT]
_HOLDS_WITHIN = 0.1  # of advantage
_UNSEARCHED_LOSS = 0.1  # what a move outside the probe's three is taken to lose, beyond the third


def describe_view(view: NetView, probe: Search, white_to_move: bool) -> Values:
    assert view.raw
    white, draw, black = view.raw
    gaps = [max(advantage(probe.scores[0]) - advantage(score), 0) for score in probe.scores]
    chances = [view.policy.get(move, 0) for move in probe.moves]
    searched = list(zip(chances, gaps, strict=False))
    elsewhere = max(1 - sum(chances), 0) * (gaps[-1] + _UNSEARCHED_LOSS)
    movers = {
        "finds_best": 2 * chances[0] - 0.8,
        "finds_holding": 2 * sum(p for p, gap in searched if gap < _HOLDS_WITHIN) - 1.2,
        "risk": 4 * math.sqrt(sum(p * gap for p, gap in searched) + elsewhere) - 1,
        "choices": -sum(p * math.log(p) for p in view.policy.values() if p) - 1.5,
    }
    values = {
        "lead_net": 2 * (white - black),
        "lead_net_fine": math.tanh(5 * (white - black)),
        "net_draw": math.log((draw + 0.01) / (1.01 - draw)) + 1,
        "moves_left": 0 if view.moves_left is None else math.log1p(max(view.moves_left, 0)) - 4,
    }
    for side, to_move in (("w", white_to_move), ("b", not white_to_move)):
        values |= {f"{name}_{side}": value * to_move for name, value in movers.items()}
    return values


def full_inputs(light_odds: Any, features: Any, views: Any) -> Any:
    """Rows of FULL_NAMES, from rows of odds, of the light model's features and of VIEW_NAMES."""
    white, draw, black = np.log(np.maximum(light_odds, 1e-4)).T
    price = np.column_stack([(white - black) / 3, (draw - (white + black) / 2) / 2])
    return np.hstack([price, features[:, _CONTEXT_COLUMNS], views], dtype=np.float32)


def corrected(light_odds: Any, correction: Any) -> Any:
    weights = light_odds * np.exp(correction)
    return weights / weights.sum(axis=1, keepdims=True)


VIEW_NAMES = tuple(
    describe_view(
        NetView(anchor=(0, 1, 0), calibrated=False, raw=(0, 1, 0)),
        Search(nodes=1, depth=1, scores=(0,), moves=("e2e4",), by_depth=(0,)),
        white_to_move=True,
    )
)
FULL_NAMES = ("lead_price", "price_draw", *_CONTEXT, *VIEW_NAMES)
