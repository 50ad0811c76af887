"""What a score of more than five pawns adds to the price.

Strong players resign such games, which leaves too few to fit a network on. And a probe's sudden
big score is often a mirage, while one that has stood for two plies almost never is. So the
networks are shown no more than five pawns, and the rest adds to the leader's edge as far as the
lead was there a ply ago. No weight is negative, so a better score cannot hurt. A forced mate is
proven, and is priced at how often such games were won.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnxruntime
from scipy.optimize import minimize

from plyodds_lab.data.rows import Rows
from plyodds_lab.training.light.fit import SCORE_COLUMN, misrelayed
from plyodds_lab.training.mlp import Array, softmax
from plyodds_pricer.features.light import DECISIVE
from plyodds_pricer.models.light import INPUT, PRICE

OUTPUT = "rout"  # the terms, for White
EDGE = np.array([1.0, 0, -1])  # from White's edge to the three logits

_PRIOR, _PRIOR_WEIGHT = 2.0, 1.0  # where the games say nothing; worth about four plies
_PRIOR_MATES = np.array([98, 1, 1])
_MATE = 0.999  # of the coarse score


@dataclass(frozen=True)
class DecisiveScores:
    weights: Array  # of the lasting lead, where it is by the probe, and where by a deep search
    mate: Array  # the odds when White has a forced mate


UNFITTED = DecisiveScores(np.full(2, _PRIOR), _PRIOR_MATES / _PRIOR_MATES.sum())


def fit_rout(model_with: Callable[[DecisiveScores], bytes], rows: Rows) -> DecisiveScores:
    """The ONNX model gives the terms, so that they are defined only once."""
    kept = (np.abs(rows.features[:, SCORE_COLUMN]) > DECISIVE) & (rows.nudge == 0)
    rows = rows.where(kept & ~np.isin(rows.game, misrelayed(rows)))
    if not len(rows):
        return UNFITTED
    score = rows.features[:, SCORE_COLUMN]
    for_leader = np.where(score > 0, rows.outcome, 2 - rows.outcome)
    mates = np.bincount(for_leader[np.abs(score) > _MATE], minlength=3) + _PRIOR_MATES
    mate = mates / mates.sum()
    return DecisiveScores(
        _fit_weights(model_with(DecisiveScores(0 * UNFITTED.weights, mate)), rows), mate
    )


def _fit_weights(unweighted: bytes, rows: Rows) -> Array:
    session = onnxruntime.InferenceSession(unweighted, providers=["CPUExecutionProvider"])
    odds, terms = session.run([PRICE, OUTPUT], {INPUT: rows.features.astype("f4")})
    base, happened = np.log(odds, dtype=float), np.eye(3, dtype=bool)[rows.outcome]

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        priced, off = softmax(base + np.outer(terms @ weights, EDGE)), weights - _PRIOR
        loss = _PRIOR_WEIGHT * off @ off / 2 - np.log(priced[happened]).sum()
        return loss, _PRIOR_WEIGHT * off + terms.T @ ((priced - happened) @ EDGE)

    bounds = [(0, None)] * len(UNFITTED.weights)
    return minimize(loss_and_gradient, UNFITTED.weights, jac=True, bounds=bounds).x.round(2)
