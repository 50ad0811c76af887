"""The Elo calculator."""

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from pydantic import BaseModel, ConfigDict

from plyodds_common.chess.time_control import read_kind
from plyodds_common.chess.wdl import Wdl
from plyodds_common.errors import InputError
from plyodds_common.ratings import elo
from plyodds_common.ratings.model import modern_rating, shipped_ratings

Colour = Literal["white", "black", "either"]


class EloReport(BaseModel):
    """What a rating leads one to expect against some opponents."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    expected: float
    """Per game, by Elo's formula."""
    odds: Wdl
    """Win, draw and loss, as fitted to real games."""
    change_if: Wdl
    """The rating change from one game that is won, drawn or lost."""
    change: float | None
    """From `score`, if it was given."""
    performance: float | None
    """Null for a perfect or zero score."""
    performance_linear: float | None


def elo_report(
    rating: float,
    opponents: Sequence[float],
    colour: Colour,
    score: float | None,
    k: float,
    time_control: str | None = None,
) -> EloReport:
    if score is not None and not 0 <= score <= len(opponents):
        raise InputError(f"a score of {score:g} is impossible in {len(opponents)} games")
    model = shipped_ratings().model.game_model(read_kind(time_control or "classical"))
    own, others = modern_rating(rating, None), [modern_rating(each, None) for each in opponents]
    as_white = model.wdl(own, others).mean(axis=0)
    as_black = model.wdl(others, own).mean(axis=0)[::-1]
    odds = {"white": as_white, "black": as_black, "either": (as_white + as_black) / 2}[colour]
    expected = fmean(elo.expected_score(rating, each) for each in opponents)
    return EloReport(
        expected=expected,
        odds=tuple(odds.tolist()),
        change_if=(k * (1 - expected), k * (0.5 - expected), -k * expected),
        change=None if score is None else elo.rating_change(rating, opponents, score, k),
        performance=None if score is None else elo.performance(opponents, score),
        performance_linear=None if score is None else elo.linear_performance(opponents, score),
    )
