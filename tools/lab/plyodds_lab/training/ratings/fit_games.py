"""Fitting the ratings-only game model to results."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import minimize

from plyodds_common.messages import Play
from plyodds_common.ratings.model import Floats, GameModel, modern_rating
from plyodds_common.tournament.model import Result
from plyodds_lab.data.games import OUTCOMES, plausibly_rated


@dataclass(frozen=True)
class Results:
    """Finished classical games, as arrays of ratings, ages and outcomes."""

    ratings: Floats  # [game, white or black], on today's scale
    ages: Floats  # NaN where unknown
    outcomes: Any  # [game]
    sources: Any  # [game]: the name of its event

    @classmethod
    def of(cls, games: Iterable[tuple[str, Play, Result]]) -> Self:
        rows = [(s, p, r) for s, p, r in games if r in OUTCOMES and plausibly_rated(p)]
        sides = [[(each, play.year) for each in (play.white, play.black)] for _, play, _ in rows]
        return cls(
            np.array([[modern_rating(p.rating or 0, year) for p, year in game] for game in sides]),
            np.array(
                [
                    [year - p.birth_year if year and p.birth_year else np.nan for p, year in game]
                    for game in sides
                ]
            ),
            np.array([OUTCOMES[result] for _, _, result in rows]),
            np.array([source for source, _, _ in rows]),
        )

    def where(self, kept: Any) -> Self:
        return type(self)(*(column[kept] for column in vars(self).values()))


def game_losses(model: GameModel, results: Results, use_ages: bool = True) -> Floats:
    adjustment = np.nan_to_num(model.age_adjustment(results.ages)) * use_ages
    odds = model.wdl(*(results.ratings + adjustment).T)
    losses: Floats = -np.log(odds[np.arange(len(odds)), results.outcomes])
    return losses


def fit_game_model(results: Results) -> GameModel:
    """By maximum likelihood.

    Birth years come from a list that leans to players who later did well, so being listed is
    fitted as a term of its own, and then replaced by one that leaves the listed unchanged on
    average.
    """
    start = [0.2, 0, 1.7, 0, 0, 0.7, 0.7, 0, -0.7, 0, 0, 0, 0]
    fit = minimize(lambda x: game_losses(_model(x), results).mean(), start, method="BFGS")
    model = _model(np.round(fit.x, 5).tolist())
    known = results.ages[~np.isnan(results.ages)]
    excess = float(model.age_adjustment(known).mean()) if len(known) else 0
    return model.model_copy(update={"age_offset": round(model.age_offset - excess, 3)})


def _model(x: Sequence[float]) -> GameModel:
    """The age terms are scaled so that the optimiser sees them at the size of the others."""
    return GameModel(
        first_move=(x[0], x[1]),
        slope=(x[2], x[3], x[4]),
        draw=(x[5], x[6], x[7]),
        draw_by_gap=x[8],
        draw_by_white_lead=x[9],
        youth=round(x[10] * 10, 12),
        ageing=round(x[11] * 10, 12),
        age_offset=round(x[12] * 100, 12),
    )
