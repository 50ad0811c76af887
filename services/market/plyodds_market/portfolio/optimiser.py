"""Maximising the expected log of wealth, by Newton's method with each step solved by Clarabel.

Clarabel lets go of the GIL while it works, so signals go on meanwhile.
"""

from collections.abc import Callable
from dataclasses import dataclass

import clarabel
import numpy as np
import scipy
from numpy.typing import NDArray

from plyodds_common.ratings.model import Floats

# Below this wealth the log goes on as a parabola, since what is held may already risk it all.
_FLOOR = 0.02
_MOST_STEPS = 30
_CLOSE_ENOUGH = 1e-6  # of log wealth
_STRIDES = 0.5 ** np.arange(8)


class NoSolutionError(Exception):
    """The solver gave up."""


@dataclass(frozen=True)
class Programme:
    """What can be bought, in lots, with money and shares as parts of the wealth to be grown.

    A leg is one side of one bet, and a lot is some of its shares at one price.
    """

    weights: Floats  # [way]
    wealth: Floats  # [way], with nothing bought
    pays: Floats  # [leg, way]
    legs: NDArray[np.intp]  # [lot], as are the next three
    costs: Floats
    sizes: Floats
    penalties: Floats  # taken off log wealth for each share
    caps: Floats  # [cap, lot]: how much of each cap a share uses
    room: Floats  # [cap]


def marginal_utility(wealth: Floats) -> Floats:
    return (2 - wealth / np.maximum(wealth, _FLOOR)) / np.maximum(wealth, _FLOOR)


def _utility(wealth: Floats) -> Floats:
    short = np.minimum(wealth / _FLOOR - 1, 0)
    utility: Floats = np.log(np.maximum(wealth, _FLOOR)) + short - short**2 / 2
    return utility


def maximise(programme: Programme, start: Floats | None = None) -> Floats:
    """The shares to buy of each lot. `start` must be within the sizes and the caps.

    Wealth depends only on each leg's total and on the money spent, so the curvature is taken in
    those few terms, however deep the books are.
    """
    weights, lots = programme.weights, len(programme.costs)
    returns = np.vstack([programme.pays, np.full(len(weights), -1.0)])  # [total, way]
    totals = np.vstack([np.eye(len(programme.pays))[:, programme.legs], programme.costs])
    best_under = _quadratic_solver(programme, totals)
    shares = np.zeros(lots) if start is None else start
    for _ in range(_MOST_STEPS):
        wealth = programme.wealth + totals @ shares @ returns
        scaled = returns * (np.sqrt(weights) / np.maximum(wealth, _FLOOR))
        curvature = scaled @ scaled.T
        slope = returns @ (weights * marginal_utility(wealth)) + curvature @ (totals @ shares)
        step = best_under(slope, curvature) - shares
        tried = _utility(wealth + _STRIDES[:, None] * (totals @ step @ returns)) - _utility(wealth)
        gains = tried @ weights - _STRIDES * (programme.penalties @ step)
        shares = shares + _STRIDES[gains.argmax() if gains.max() > _CLOSE_ENOUGH else 0] * step
        if gains.max() <= _CLOSE_ENOUGH:
            break
    return shares


def _quadratic_solver(programme: Programme, totals: Floats) -> Callable[[Floats, Floats], Floats]:
    """The best shares if log wealth had this slope at nothing, and this curvature throughout."""
    lots, sparse = len(programme.costs), scipy.sparse
    each, none = sparse.eye_array(lots), sparse.csc_array((lots, lots))
    rows = [sparse.csc_array(totals), sparse.csc_array(programme.caps), each, -each]
    limits = sparse.block_array(
        [[rows[0], -sparse.eye_array(len(totals))], *([row, None] for row in rows[1:])],
        format="csc",
    )
    bounds = np.concatenate(
        [np.zeros(len(totals)), programme.room, programme.sizes, np.zeros(lots)]
    )
    cones = [clarabel.ZeroConeT(len(totals)), clarabel.NonnegativeConeT(len(bounds) - len(totals))]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-10

    def solve(slope: Floats, curvature: Floats) -> Floats:
        square = sparse.block_diag([none, sparse.csc_array(np.triu(curvature))], format="csc")
        linear = np.concatenate([programme.penalties, -slope])
        found = clarabel.DefaultSolver(square, linear, limits, bounds, cones, settings).solve()
        if found.status not in (clarabel.SolverStatus.Solved, clarabel.SolverStatus.AlmostSolved):
            raise NoSolutionError(str(found.status))
        shares: Floats = np.clip(found.x[:lots], 0, programme.sizes)
        return shares

    return solve
