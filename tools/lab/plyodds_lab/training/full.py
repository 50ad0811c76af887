"""`plyodds train-full`: fitting a correction from one network's view, and deciding if it is good.

The latest fifth of the games is held out. As for the light model, the target is what the prices
of the following plies said, which is far less noisy than the result.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from plyodds_common.errors import InputError
from plyodds_lab.data.net_views import NetSource
from plyodds_lab.evaluation.full import (
    NET_ANCHOR,
    Comparison,
    compare,
    full_odds,
    net_anchor,
    shown,
    views,
)
from plyodds_lab.evaluation.priced import Priced
from plyodds_lab.training.mlp import ResultNetwork, cross_entropy, optimise, seed_torch
from plyodds_lab.training.onnx_export import onnx_bytes, version_of
from plyodds_lab.training.targets import misreported, what_followed
from plyodds_pricer.features.format_1 import NAMES
from plyodds_pricer.features.full import FULL_NAMES, VIEW_NAMES, corrected, full_inputs
from plyodds_pricer.models.full import CORRECTION, FullCard, FullModel, Models, net_weight
from plyodds_pricer.models.light import INPUT

FITS = 3
CURRENT, CANDIDATE = "current price", "candidate"
BASELINES = (NET_ANCHOR, "net fitted to ratings")

_HELD_OUT = 0.2
_FEWEST_GAMES = 5
_UNITS, _BATCH, _EPOCHS = 24, 512, 12
_NET_AND_RATINGS = (
    *("lead_white", "lead_to_move", "lead_rating", "rating_draw", "level", "opening", "length"),
    *("lead_net", "lead_net_fine", "net_draw", "moves_left"),
)


@dataclass(frozen=True)
class Trial:
    """A candidate's ONNX file, and how it did on the games that were held out."""

    content: bytes
    comparisons: list[Comparison]
    shortfall: str | None  # why it should not be promoted


def try_net(
    rows: Priced, models: Models, net: NetSource, seed: int, progress: Callable[[int], None]
) -> Trial:
    seed_torch(seed)
    late = _latest_games(rows)
    fitting = shown(rows) & ~late & ~misreported(rows, rows.score)
    train, held = rows.where(fitting), rows.where(shown(rows) & late & (rows.thinking == 0))
    if not (len(train) and len(held)):
        raise InputError(
            f"it takes at least {_FEWEST_GAMES} games with probes, and needs thousands"
        )
    targets = what_followed(rows, rows.odds())[fitting]
    from_light = np.log(train.odds()), net_weight(train.ply, train.context), targets
    correction = _fitted(FULL_NAMES, _inputs(train), *from_light)
    progress(1)
    # The same fit without the view shows how much of a gain is the net's own.
    blind = len(FULL_NAMES) - len(VIEW_NAMES)
    control = _fitted(FULL_NAMES[:blind], _inputs(train)[:, :blind], *from_light)
    progress(1)
    nothing = np.zeros((len(train), 1))
    alone = _fitted(_NET_AND_RATINGS, _net_and_ratings(train), nothing, nothing + 1, train.results)
    progress(1)
    card = FullCard(
        version=version_of("full", correction),
        features=FULL_NAMES,
        light=models.light.card.version,
        net=net.name,
        signature=net.signature,
        fitted_on=f"{train.games:,} games, to {train.day.max()}",
    )
    content = onnx_bytes(correction, {INPUT: torch.zeros(2, len(FULL_NAMES))}, [CORRECTION], card)
    blind_change = net_weight(held.ply, held.context) * _logits(control, _inputs(held)[:, :blind])
    odds = {
        CURRENT: full_odds(models.for_net(net.signature), held),
        BASELINES[0]: net_anchor(held),
        BASELINES[1]: softmax(_logits(alone, _net_and_ratings(held)), axis=1),
        "candidate without the net": corrected(held.odds(), blind_change),
        CANDIDATE: full_odds(_loaded(content), held),
    }
    comparisons = list(compare(held, odds, seed))
    return Trial(content, comparisons, shortfall(comparisons))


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


def _fitted(names: Sequence[str], *by_row: Any) -> ResultNetwork:
    """`by_row` is the inputs, the log-odds to add to, the weight of what is added, and targets."""
    network = ResultNetwork(names, _UNITS)
    inputs, base, weight, targets = (torch.tensor(each, dtype=torch.float) for each in by_row)

    def loss() -> torch.Tensor:
        at = torch.randint(len(inputs), (_BATCH,))
        log_odds = (base[at] + weight[at] * network(inputs[at])).log_softmax(-1)
        return cross_entropy(log_odds, targets[at])

    optimise(network, loss, max(_EPOCHS * len(inputs) // _BATCH, 200), 4e-3, 0.05)
    network.requires_grad_(False)
    return network


def _logits(network: ResultNetwork, inputs: Any) -> Any:
    return network(torch.tensor(inputs, dtype=torch.float)).numpy()


def _latest_games(rows: Priced) -> Any:
    games, first_rows = np.unique(rows.game, return_index=True)
    by_date = games[np.argsort(rows.day[first_rows], kind="stable")]
    return np.isin(rows.game, by_date[len(games) - int(_HELD_OUT * len(games)) :])


def _inputs(rows: Priced) -> Any:
    return full_inputs(rows.odds(), rows.context, views(rows))


def _net_and_ratings(rows: Priced) -> Any:
    wanted = [(*NAMES, *VIEW_NAMES).index(name) for name in _NET_AND_RATINGS]
    return np.hstack([rows.context, views(rows)])[:, wanted]


def _loaded(content: bytes) -> FullModel:
    """So that what is judged is the very file that would be promoted."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(content)
        file.flush()
        return FullModel(Path(file.name))
