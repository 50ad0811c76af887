"""The Elo system's own arithmetic. Fitted win/draw/loss odds are in `ratings.model`."""

import math
from collections.abc import Sequence

_SCALE = 400


def expected_score(rating: float, opponent: float) -> float:
    return 1 / (1 + math.pow(10, (opponent - rating) / _SCALE))


def rating_change(rating: float, opponents: Sequence[float], score: float, k: float) -> float:
    return k * (score - sum(expected_score(rating, opponent) for opponent in opponents))


def linear_performance(opponents: Sequence[float], score: float) -> float:
    """The mean opponent, plus 400 for each win and minus 400 for each loss, per game."""
    games = len(opponents)
    return (sum(opponents) + _SCALE * (2 * score - games)) / games


def performance(opponents: Sequence[float], score: float) -> float | None:
    """The rating for which `score` is the expected one. None for a perfect or zero score."""
    if not 0 < score < len(opponents):
        return None
    low, high = min(opponents) - 4000, max(opponents) + 4000
    while high - low > 1e-6:
        middle = (low + high) / 2
        if sum(expected_score(middle, opponent) for opponent in opponents) < score:
            low = middle
        else:
            high = middle
    return low
