"""The compiled loop that plays ties game by game."""

from typing import Any

import numpy as np

from plyodds_simulator.monte_carlo.dice import run_key, uniform
from plyodds_simulator.monte_carlo.jit import compiled

_KEYS_IN_A_STEP = 2**16  # more than those of all stages, so that no two steps share a number


@compiled
def play_ties(
    steps: Any,
    weights: Any,
    advantage: Any,
    pairs: Any,
    seed: int,
    run_numbers: Any,
    key: int,
    scores: Any,
) -> None:
    """Fill in the `scores` [run, tie] of `pairs` [side, run, tie], by following `TieSteps.rows`.

    `weights` [kind, White, Black] are exp(edge) and exp(draw), and `advantage` [run, player] is
    exp(form).
    """
    for run in range(len(scores)):
        dice = run_key(seed, run_numbers[run])
        for tie in range(scores.shape[1]):
            first, second = pairs[0, run, tie], pairs[1, run, tie]
            lead = advantage[run, first] / advantage[run, second]
            at, own_key = np.int64(0), key
            while at >= 0:
                kind, win, draw = steps[at, 0], 1.0, 0.0
                if kind >= 0:
                    white, black = (first, second) if steps[at, 1] else (second, first)
                    edge, draw = weights[kind, white, black, 0], weights[kind, white, black, 1]
                    win = lead * edge if steps[at, 1] else lead / edge
                # The odds go as 1 / win, draw and win. Here all three are multiplied by win.
                unwon = 1 + draw * win
                chance = uniform(dice, own_key, first) * (unwon + win * win)
                at = steps[at, 2 + (chance >= 1) + (chance >= unwon)]
                own_key += _KEYS_IN_A_STEP
            scores[run, tie] = ~at
