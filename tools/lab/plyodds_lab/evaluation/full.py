"""Scoring the full tier beside the light price and the network's own view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_lab.data.net_views import NetSource
from plyodds_lab.evaluation.measures import calibration_error, gain_interval
from plyodds_lab.evaluation.priced import Priced
from plyodds_pricer.features.full import VIEW_NAMES
from plyodds_pricer.models.full import FullModel, Models

NET_ANCHOR = "net's anchor"


@dataclass(frozen=True)
class Comparison:
    """One forecaster's record on the plies that a network was shown."""

    engine_input: str
    forecaster: str
    games: int
    plies: int
    log_loss: float
    calibration: float
    gain: float  # the share of the first forecaster's log loss that is saved
    gain_low: float
    gain_high: float


def compare_current(rows: Priced, models: Models, net: NetSource, seed: int) -> list[Comparison]:
    rows = rows.where(shown(rows) & (rows.thinking == 0))
    odds = {"light": rows.odds(), NET_ANCHOR: net_anchor(rows)}
    if full := models.for_net(net.signature):
        odds["full"] = full_odds(full, rows)
    return list(compare(rows, odds, seed))


def compare(rows: Priced, odds: dict[str, Floats], seed: int) -> Iterator[Comparison]:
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


def shown(rows: Priced) -> Any:
    """Whether the network saw each row's ply."""
    return rows.view[:, len(VIEW_NAMES) :].any(axis=1)


def views(rows: Priced) -> Any:
    return rows.view[:, : len(VIEW_NAMES)]


def net_anchor(rows: Priced) -> Floats:
    odds: Floats = np.maximum(rows.view[:, len(VIEW_NAMES) :].astype(float), 1e-4)
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def full_odds(model: FullModel | None, rows: Priced) -> Floats:
    return model.odds(rows.odds(), rows.ply, rows.context, views(rows)) if model else rows.odds()
