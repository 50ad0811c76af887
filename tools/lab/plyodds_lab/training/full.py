"""`plyodds train-full`: fitting a correction from one network's view, and deciding if it is good.

The latest fifth of the games is held out. As for the light model, the target is what the prices
of the following plies said, which is far less noisy than the result.
"""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_lab.data.net_views import NetSource
from plyodds_lab.data.rows import Rows
from plyodds_lab.evaluation.evaluate import calibration_error, gain_interval, odds_of
from plyodds_lab.training.light.fit import misrelayed, what_followed
from plyodds_lab.training.mlp import Array, Batch, Mlp, softmax
from plyodds_lab.training.onnx_export import full_onnx_bytes
from plyodds_pricer.features.full import FULL_NAMES, VIEW_NAMES, corrected, full_inputs
from plyodds_pricer.features.light import NAMES
from plyodds_pricer.models.full import FullCard, FullModel, Models, say_of_the_net
from plyodds_pricer.models.light import PRICE

FITS = 3
CURRENT, CANDIDATE = "current price", "candidate"
BASELINES = ("net's anchor", "net fitted to ratings")

_HELD_OUT = 0.2
_FEWEST_GAMES = 5
_BATCH = 512
_EPOCHS = 12
_VIEW = slice(len(NAMES), len(NAMES) + len(VIEW_NAMES))
_NET_AND_RATINGS = (
    *("lead_white", "lead_to_move", "lead_rating", "rating_draw", "level", "opening", "length"),
    *("lead_net", "lead_net_fine", "net_draw", "moves_left"),
)


@dataclass(frozen=True)
class Comparison:
    engine_input: str
    forecaster: str
    games: int
    plies: int
    log_loss: float
    calibration: float
    gain: float  # the share of the first forecaster's log loss that is saved
    gain_low: float
    gain_high: float


@dataclass(frozen=True)
class Trial:
    content: bytes
    comparisons: list[Comparison]
    shortfall: str | None  # why it should not be promoted


def try_net(
    rows: Rows, models: Models, net: NetSource, seed: int, progress: Callable[[int], None]
) -> Trial:
    light = odds_of(models.light, rows, PRICE)
    results = np.eye(3, dtype="f4")[rows.outcome]
    targets, late = what_followed(rows, light, results), _latest_games(rows)
    fitting = _shown(rows) & ~late & ~np.isin(rows.game, misrelayed(rows))
    checking = _shown(rows) & late & (rows.thinking == 0)
    if not (fitting.any() and checking.any()):
        raise InputError(
            f"it takes at least {_FEWEST_GAMES} games with probes, and needs thousands"
        )
    train, held, dice = rows.where(fitting), rows.where(checking), np.random.default_rng(seed)

    def fit(names: Sequence[str], features: Array, *by_row: Array) -> Mlp:
        network = Mlp.untrained(names, 24, dice)
        steps = max(_EPOCHS * len(features) // _BATCH, 200)
        network.train(_batches(features, by_row, dice), steps, 4e-3, 0.05)
        progress(1)
        return network

    inputs, held_inputs = _inputs(train, light[fitting]), _inputs(held, light[checking])
    by_row = (np.log(light[fitting]), say_of_the_net(train.ply, train.features), targets[fitting])
    correction = fit(FULL_NAMES, inputs, *by_row)
    # The same fit without the view shows how much of a gain is the net's own.
    blind = len(FULL_NAMES) - len(VIEW_NAMES)
    control = fit(FULL_NAMES[:blind], inputs[:, :blind], *by_row).logits(held_inputs[:, :blind])
    nothing = np.zeros((len(train), 1))
    alone = fit(_NET_AND_RATINGS, _net_and_ratings(train), nothing, nothing + 1, results[fitting])
    card = FullCard(
        version=f"full-{hashlib.sha256(correction.hidden.tobytes()).hexdigest()[:8]}",
        features=FULL_NAMES,
        light=models.light.card.version,
        net=net.name,
        signature=net.signature,
        fitted_on=f"{len(np.unique(train.game)):,} games, to {train.day.max()}",
    )
    content, price = full_onnx_bytes(correction, card), light[checking]
    odds = {
        CURRENT: _priced(models.for_net(net.signature), held, price),
        BASELINES[0]: _anchor(held),
        BASELINES[1]: softmax(alone.logits(_net_and_ratings(held))),
        "candidate without the net": corrected(
            price, say_of_the_net(held.ply, held.features) * control
        ),
        CANDIDATE: _priced(_loaded(content), held, price),
    }
    comparisons = list(_compare(held, odds, seed))
    return Trial(content, comparisons, shortfall(comparisons))


def compare_current(rows: Rows, models: Models, net: NetSource, seed: int) -> list[Comparison]:
    rows = rows.where(_shown(rows) & (rows.thinking == 0))
    light = odds_of(models.light, rows, PRICE)
    odds = {"light": light, BASELINES[0]: _anchor(rows)}
    if full := models.for_net(net.signature):
        odds["full"] = _priced(full, rows, light)
    return list(_compare(rows, odds, seed))


def shortfall(comparisons: Sequence[Comparison]) -> str | None:
    """Judged on all the held-out plies together."""
    pooled = {each.forecaster: each for each in comparisons if each.engine_input == "both"}
    candidate = pooled[CANDIDATE]
    for baseline in BASELINES:
        if pooled[baseline].log_loss <= candidate.log_loss:
            return f"the {baseline} does better"
    if candidate.gain_low <= 0:
        return f"its gain of {candidate.gain:+.2%} over the current price is not clear of zero"
    return None


def _compare(rows: Rows, odds: dict[str, Floats], seed: int) -> Iterator[Comparison]:
    everything = np.ones(len(rows), bool)
    for engine_input, kept in (("probe", ~rows.deep), ("deep", rows.deep), ("both", everything)):
        games, happened = rows.game[kept], np.eye(3, dtype=bool)[rows.outcome[kept]]
        losses = {name: -np.log(each[kept][happened]) for name, each in odds.items()}
        first = next(iter(losses.values()))
        for name, own in losses.items() if kept.any() else ():
            yield Comparison(
                *(engine_input, name, len(np.unique(games)), len(games), float(own.mean())),
                calibration_error(odds[name][kept], happened),
                float(1 - own.sum() / first.sum()),
                *gain_interval(games, own, first, seed),
            )


def _shown(rows: Rows) -> Array:
    return rows.features[:, _VIEW.stop :].any(axis=1) & (rows.nudge == 0)


def _latest_games(rows: Rows) -> Array:
    games, first_rows = np.unique(rows.game, return_index=True)
    by_date = games[np.argsort(rows.day[first_rows], kind="stable")]
    return np.isin(rows.game, by_date[len(games) - int(_HELD_OUT * len(games)) :])


def _inputs(rows: Rows, light: Floats) -> Array:
    return full_inputs(light, rows.features, rows.features[:, _VIEW])


def _net_and_ratings(rows: Rows) -> Array:
    return rows.features[:, [(*NAMES, *VIEW_NAMES).index(name) for name in _NET_AND_RATINGS]]


def _anchor(rows: Rows) -> Floats:
    odds: Floats = np.maximum(rows.features[:, _VIEW.stop :].astype(float), 1e-4)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def _priced(model: FullModel | None, rows: Rows, light: Floats) -> Floats:
    return model.odds(light, rows.ply, rows.features, rows.features[:, _VIEW]) if model else light


def _loaded(content: bytes) -> FullModel:
    """So that what is judged is the very file that would be promoted."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return FullModel(Path(file.name))


def _batches(
    features: Array, by_row: Sequence[Array], dice: np.random.Generator
) -> Iterator[Batch]:
    def gradient(base: Array, scale: Array, targets: Array, logits: Array) -> Array:
        return scale * (softmax(base + scale * logits) - targets) / _BATCH

    while True:
        drawn = dice.integers(0, len(features), _BATCH)
        yield features[drawn].astype("f4"), partial(gradient, *(each[drawn] for each in by_row))
