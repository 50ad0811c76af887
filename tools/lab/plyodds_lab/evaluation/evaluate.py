"""`plyodds evaluate`: how accurate, steady and prompt each forecaster is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_lab.data.table import KINDS
from plyodds_lab.evaluation.measures import (
    POINTS,
    calibration_error,
    gain_interval,
    movement_and_slope,
    ratio,
    resampled_ratios,
)
from plyodds_lab.evaluation.priced import Priced
from plyodds_pricer.quote import ALTERNATIVES

_FORECASTERS = ("ratings", "engine", "anchor", "model")
_ENDING_PIECES = 26
_BLUNDER = 0.15  # of a point, by the anchor from %eval
_PLIES_A_GAME = 10_000  # more than any has


@dataclass(frozen=True)
class Score:
    """One forecaster's record on some plies."""

    engine_input: str
    split: str
    forecaster: str
    games: int
    plies: int
    log_loss: float
    log_loss_low: float
    log_loss_high: float
    brier: float
    calibration: float
    gain: float  # the share of the anchor's log loss that is saved
    gain_low: float
    gain_high: float
    movement: float | None = None  # these three are for splits of whole games
    slope: float | None = None
    blunder_shown: float | None = None  # the share of a blunder's cost that the next price shows
    error_ratio: float | None = None  # how far %eval moved the price, over its `error`; both rms


@dataclass(frozen=True)
class _DeepView:
    """What %eval made of each row's ply; NaN where the game has none."""

    odds: Floats  # the model's
    blunder: Floats  # the change in White's expected score by the anchor, or else 0

    @classmethod
    def of(cls, rows: Priced, deep: Priced) -> "_DeepView":
        if not len(deep):
            return cls(np.full((len(rows), 3), np.nan), np.zeros(len(rows)))
        own, theirs = (each.game.astype(int) * _PLIES_A_GAME + each.ply for each in (rows, deep))
        at = np.minimum(np.searchsorted(theirs, own), len(deep) - 1)
        found = theirs[at] == own
        change = np.diff(deep.odds("anchor") @ POINTS, prepend=0)
        cost = np.where(deep.ply % 2, -change, change) * (np.diff(theirs, prepend=-2) == 1)
        blunder = (change * (cost >= _BLUNDER))[at] * found * (np.diff(own, prepend=-2) == 1)
        return cls(np.where(found[:, None], deep.odds()[at], np.nan), blunder)


def by_engine_input(priced: Priced) -> Iterator[tuple[str, Priced]]:
    for name, deep in (("probe", False), ("deep", True)):
        if (kept := priced.deep == deep).any():
            yield name, priced.where(kept)


def evaluate(priced: Priced, seed: int = 0) -> Iterator[Score]:
    deep = priced.where(priced.deep & (priced.thinking == 0))
    for engine_input, own in by_engine_input(priced):
        rows, waiting = own.where(own.thinking == 0), own.where(own.thinking > 0)
        by_eval, whole_games = _DeepView.of(rows, deep), _splits_of_games(rows)
        for split, kept in (whole_games | _splits_of_plies(rows)).items():
            part = rows.where(kept)
            for name in (ALTERNATIVES if split == "all" else _FORECASTERS) if len(part) else ():
                score = _score((engine_input, split, name), part, seed)
                if split in whole_games:
                    score = _with_steadiness(score, part, by_eval.blunder[kept])
                if (engine_input, name) == ("probe", "model"):
                    score = replace(score, error_ratio=_error_ratio(part, by_eval.odds[kept]))
                yield score
        for name in _FORECASTERS if len(waiting) else ():
            yield _score((engine_input, "while thinking", name), waiting, seed)


def _splits_of_games(rows: Priced) -> dict[str, Any]:
    rating = rows.least_rating
    return {
        "all": np.ones(len(rows), bool),
        **{kind: rows.kind == at for at, kind in enumerate(KINDS) if rows.kind.any()},
        "under 2000": rating < 2000,
        "2000 to 2399": (rating >= 2000) & (rating < 2400),
        "2400 to 2599": (rating >= 2400) & (rating < 2600),
        "2600 and over": rating >= 2600,
    }


def _splits_of_plies(rows: Priced) -> dict[str, Any]:
    time, error, opening = rows.least_time, rows.error, rows.ply < 30
    ending = ~opening & (rows.pieces <= _ENDING_PIECES)
    return {
        "under 5 minutes": time < 300,
        "5 to 30 minutes": (time >= 300) & (time < 1800),
        "over 30 minutes": time >= 1800,
        "no clocks": np.isnan(time),
        "opening": opening,
        "middlegame": ~opening & ~ending,
        "ending": ending,
        "error under 3 points": error < 0.03,
        "error of 3 to 8 points": (error >= 0.03) & (error < 0.08),
        "error over 8 points": error >= 0.08,
    }


def _score(labels: tuple[str, str, str], rows: Priced, seed: int) -> Score:
    odds, happened = rows.odds(labels[2]), rows.results > 0
    losses, baseline = -np.log(odds[happened]), -np.log(rows.odds("anchor")[happened])
    means = resampled_ratios(rows.game, losses, np.ones_like(losses), seed)
    low, high = np.quantile(means, [0.025, 0.975])
    return Score(
        *labels,
        rows.games,
        len(rows),
        float(losses.mean()),
        float(low),
        float(high),
        float(((odds - happened) ** 2).sum(axis=1).mean()),
        calibration_error(odds, happened),
        float(1 - losses.sum() / baseline.sum()),
        *gain_interval(rows.game, losses, baseline, seed),
    )


def _with_steadiness(score: Score, rows: Priced, blunder: Floats) -> Score:
    odds = rows.odds(score.forecaster)
    movement, slope = movement_and_slope(rows.game, odds, rows.results)
    shown = np.diff(odds @ POINTS, prepend=0) @ np.sign(blunder)
    share = ratio(shown, np.abs(blunder).sum())
    return replace(score, movement=movement, slope=slope, blunder_shown=share)


def _error_ratio(rows: Priced, deep_odds: Floats) -> float | None:
    moved = np.abs(deep_odds - rows.odds()).max(axis=1)
    known = ~np.isnan(moved + rows.error)
    return ratio(float(np.linalg.norm(moved[known])), float(np.linalg.norm(rows.error[known])))
