"""Simulated runs, kept so that they can be re-weighted as prices move."""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_simulator.model.match_odds import Ints
from plyodds_simulator.monte_carlo.reweight import MEDAL, TOP_SHARED, WIN, WIN_SQUARED, reweight


@dataclass(frozen=True)
class Estimate:
    """Each team's title odds from a set of runs. `weights` has one entry per run."""

    p_win: Floats
    p_win_se: Floats
    p_top_shared: Floats
    p_medal: Floats
    effective_runs: float
    weights: Floats


@dataclass(frozen=True)
class Runs:
    """Simulated ends of an event, each with its weight and its key matches' scores.

    Only those matches are re-weighted: weights from all of them leave one effective run.
    """

    key_matches: Ints
    odds: Floats  # [key match, score] when the runs were drawn
    weights: Floats  # [run] under those odds
    scores: Ints  # [run, key match]
    leaders: Ints  # [run, rank], for the medals and all who share the most points
    shared: Ints  # [run]

    def estimate(self, teams: int, odds: Floats | None = None) -> Estimate | None:
        """The forecast under new odds for the key matches. None if no run fits them."""
        odds = self.odds if odds is None else odds
        drawn = self.odds > 0
        if odds[~drawn].sum() > 1e-6:
            return None
        ratios = np.divide(odds, self.odds, out=np.zeros_like(odds), where=drawn)
        weights, sums = np.empty_like(self.weights), np.zeros((4, teams))
        reweight(self.weights, self.scores, ratios, self.leaders, self.shared, weights, sums)
        total, squares = sums[WIN].sum(), sums[WIN_SQUARED].sum()
        if squares == 0:
            return None
        p_win = sums[WIN] / total
        # The variance of a self-normalised estimate: the sum of w²·(won − p)².
        spread = sums[WIN_SQUARED] * (1 - p_win) ** 2 + (squares - sums[WIN_SQUARED]) * p_win**2
        # Uneven weights can hide a long shot whose few heavy runs were not drawn.
        unseen = max(squares / total**2 - 1 / len(weights), 0) * (p_win < 1)
        return Estimate(
            p_win=p_win,
            p_win_se=np.hypot(np.sqrt(np.maximum(spread, 0)) / total, unseen),
            p_top_shared=np.minimum(sums[TOP_SHARED] / total, 1),
            p_medal=np.minimum(sums[MEDAL] / total, 1),
            effective_runs=float(total**2 / squares),
            weights=weights,
        )

    def wins_by_score(self, key: int, teams: int, weights: Floats) -> Floats:
        """The weight [score, winner] of each outcome of one key match."""
        cells = self.scores[:, key].astype(np.intp) * teams + self.leaders[:, 0]
        return np.bincount(cells, weights, self.odds.shape[1] * teams).reshape(-1, teams) * 1.0

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, **{each.name: getattr(self, each.name) for each in fields(self)})
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, saved: bytes) -> Self:
        with np.load(io.BytesIO(saved)) as arrays:
            return cls(**{each.name: arrays[each.name] for each in fields(cls)})
