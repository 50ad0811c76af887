"""`plyodds evaluate`: how well each forecaster does, with intervals that resample whole games."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_lab.data.rows import Rows
from plyodds_pricer.features.light import GROUP_OF, GROUPS, NAMES
from plyodds_pricer.models.light import ANCHOR, ENGINE, PRICE, Model
from plyodds_pricer.quote import eased_in

BINS = 10
_RESAMPLES = 1000
_CHUNK = 20_000
_ENDING_PIECES = 26 / 31 - 1  # the `pieces` feature with 13 points a side


@dataclass(frozen=True)
class Score:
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


def by_engine_input(rows: Rows) -> Iterator[tuple[str, Rows]]:
    for name, deep in (("probe", False), ("deep", True)):
        kept = (rows.deep == deep) & (rows.nudge == 0)
        if kept.any():
            yield name, rows.where(kept)


def forecasts(model: Model, rows: Rows) -> dict[str, Floats]:
    """The odds of every row, just as the pricer would give them."""
    outputs = {"engine": ENGINE, "anchor": ANCHOR, "model": PRICE}
    odds = {name: odds_of(model, rows, output) for name, output in outputs.items()}
    return {"ratings": rows.ratings_odds.astype(float)} | odds


def evaluate(model: Model, rows: Rows, seed: int = 0) -> Iterator[Score]:
    for engine_input, own in by_engine_input(rows):
        odds = forecasts(model, own)
        moved = own.thinking == 0
        for split, kept in _splits(own, moved).items():
            for name in odds if kept.any() else ():
                yield _score(
                    (engine_input, split, name), own, kept, odds[name], odds["anchor"], seed
                )
        for group, name in list(enumerate(GROUPS))[1:]:
            hidden = odds_of(model, own, PRICE, shown=np.array(GROUP_OF) != group)
            labels = (engine_input, "all", f"model without {name}")
            yield _score(labels, own, moved, hidden, odds["anchor"], seed)


def reliability(odds: Floats, happened: Any) -> tuple[Floats, Floats, Floats]:
    """For each tenth of the range: the count, the sum of the odds, and the times it happened."""
    bins = np.minimum(odds * BINS, BINS - 1).astype(int)
    count, said, seen = (np.bincount(bins, w, BINS).astype(float) for w in (None, odds, happened))
    return count, said, seen


def calibration_error(odds: Floats, happened: Any) -> float:
    errors = (reliability(odds[:, outcome], happened[:, outcome]) for outcome in range(3))
    return float(np.mean([np.abs(said - seen).sum() / len(odds) for _, said, seen in errors]))


def gain_interval(
    games: Any, losses: Floats, baseline: Floats, seed: int = 0
) -> tuple[float, float]:
    low, high = 1 - np.quantile(resampled_ratios(games, losses, baseline, seed), [0.975, 0.025])
    return float(low), float(high)


def odds_of(model: Model, rows: Rows, output: str, shown: Any = 1) -> Floats:
    chunks = (rows.features[at : at + _CHUNK] * shown for at in range(0, len(rows), _CHUNK))
    log_odds = np.vstack([model.run(chunk, [output])[0] for chunk in chunks])
    if output == ENGINE:
        return np.exp(log_odds)
    return eased_in(log_odds, rows.ratings_odds, rows.ply, rows.features)


def _splits(rows: Rows, moved: Any) -> dict[str, Any]:
    opening = rows.ply < 30
    ending = ~opening & (rows.features[:, NAMES.index("pieces")] <= _ENDING_PIECES + 1e-3)
    time, rating = rows.least_time, rows.least_rating
    splits = {
        "all": moved,
        "under 5 minutes": time < 300,
        "5 to 30 minutes": (time >= 300) & (time < 1800),
        "over 30 minutes": time >= 1800,
        "no clocks": np.isnan(time),
        "opening": opening,
        "middlegame": ~opening & ~ending,
        "ending": ending,
        "under 2000": rating < 2000,
        "2000 to 2399": (rating >= 2000) & (rating < 2400),
        "2400 to 2599": (rating >= 2400) & (rating < 2600),
        "2600 and over": rating >= 2600,
    }
    return {name: kept & moved for name, kept in splits.items()} | {"while thinking": ~moved}


def _score(
    labels: tuple[str, str, str], rows: Rows, kept: Any, odds: Floats, anchor: Floats, seed: int
) -> Score:
    games, happened = rows.game[kept], np.eye(3, dtype=bool)[rows.outcome[kept]]
    odds = odds[kept]
    losses, baseline = -np.log(odds[happened]), -np.log(anchor[kept][happened])
    low, high = np.quantile(
        resampled_ratios(games, losses, np.ones_like(losses), seed), [0.025, 0.975]
    )
    return Score(
        *labels,
        len(np.unique(games)),
        len(losses),
        float(losses.mean()),
        float(low),
        float(high),
        float(((odds - happened) ** 2).sum(axis=1).mean()),
        calibration_error(odds, happened),
        float(1 - losses.sum() / baseline.sum()),
        *gain_interval(games, losses, baseline, seed),
    )


def resampled_ratios(games: Any, above: Floats, below: Floats, seed: int) -> Floats:
    """The ratio of two sums, in each of many resamplings of the games."""
    _, index = np.unique(games, return_inverse=True)
    tops, bottoms = np.bincount(index, above), np.bincount(index, below)
    drawn = np.random.default_rng(seed).integers(0, len(tops), (_RESAMPLES, len(tops)), "i4")
    ratios: Floats = tops[drawn].sum(axis=1) / bottoms[drawn].sum(axis=1)
    return ratios
