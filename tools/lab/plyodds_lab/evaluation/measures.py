"""Ways to score forecasts, with intervals that resample whole games."""

from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats

BINS = 10
POINTS = np.array([1, 0.5, 0])  # for White

_RESAMPLES = 1000


def reliability(odds: Floats, happened: Any) -> tuple[Floats, Floats, Floats]:
    """For each tenth of the range: the count, the sum of the odds, and the times it happened."""
    bins = np.minimum(odds * BINS, BINS - 1).astype(int)
    count, said, seen = (np.bincount(bins, w, BINS).astype(float) for w in (None, odds, happened))
    return count, said, seen


def calibration_error(odds: Floats, happened: Any) -> float:
    errors = (reliability(odds[:, outcome], happened[:, outcome]) for outcome in range(3))
    return float(np.mean([np.abs(said - seen).sum() / len(odds) for _, said, seen in errors]))


def movement_and_slope(games: Any, odds: Floats, results: Any) -> tuple[float, float | None]:
    """For the plies of whole games, in order. A price that uses all it knows scores 1 and 0.

    Movement is the summed squares of all changes, with the result as each game's last, over the
    summed squares of (result − first price). Slope is the next change regressed on the last.
    """
    same_game = np.diff(games) == 0
    first, last = np.append(True, ~same_game), np.append(~same_game, True)
    changes, misses = np.diff(odds, axis=0), (results - odds) ** 2
    movement = ((changes[same_game] ** 2).sum() + misses[last].sum()) / misses[first].sum()
    pairs = same_game[:-1] & same_game[1:]
    earlier, later = changes[:-1][pairs], changes[1:][pairs]
    return float(movement), ratio((earlier * later).sum(), (earlier**2).sum())


def ratio(above: float, below: float) -> float | None:
    return float(above / below) if below else None


def gain_interval(
    games: Any, losses: Floats, baseline: Floats, seed: int = 0
) -> tuple[float, float]:
    low, high = 1 - np.quantile(resampled_ratios(games, losses, baseline, seed), [0.975, 0.025])
    return float(low), float(high)


def resampled_ratios(games: Any, above: Floats, below: Floats, seed: int) -> Floats:
    """The ratio of two sums, in each of many resamplings of the games."""
    _, index = np.unique(games, return_inverse=True)
    tops, bottoms = np.bincount(index, above), np.bincount(index, below)
    drawn = np.random.default_rng(seed).integers(0, len(tops), (_RESAMPLES, len(tops)), "i4")
    ratios: Floats = tops[drawn].sum(axis=1) / bottoms[drawn].sum(axis=1)
    return ratios


def mean_and_interval(
    groups: Any, values: Floats, seed: int
) -> tuple[float, float | None, float | None]:
    """With a 95% interval that resamples whole groups, if there are several."""
    if len(np.unique(groups)) < 2:
        return float(values.mean()), None, None
    means = resampled_ratios(groups, values, np.ones(len(values)), seed)
    low, high = np.quantile(means, [0.025, 0.975])
    return float(values.mean()), float(low), float(high)
