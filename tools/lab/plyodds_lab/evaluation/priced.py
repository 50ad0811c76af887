"""Finished games as the pricer prices them, so that what is scored is what is served."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats, RatingsModel
from plyodds_common.settings import usable_cores
from plyodds_lab.data.dataset import Sources, build_table
from plyodds_lab.data.net_views import VIEW_COLUMNS, NetSource
from plyodds_lab.data.shards import LabGame, Shard
from plyodds_lab.data.table import Table
from plyodds_pricer.features import format_1
from plyodds_pricer.features.clocks import seconds_left
from plyodds_pricer.features.search import scaled
from plyodds_pricer.game.timeline import GameTimeline
from plyodds_pricer.models.full import Models
from plyodds_pricer.models.light import Model
from plyodds_pricer.models.pgn_eval_scales import on_probe_scale
from plyodds_pricer.quote import ALTERNATIVES, Quoter


@dataclass(frozen=True)
class Priced(Table):
    """A game's moments priced from its probes, and then again from its %eval."""

    deep: Any
    alternatives: Any  # [row, forecaster, outcome]
    error: Any  # NaN where there is none
    score: Any  # White's, `scaled`, that the engine gave
    least_time: Any  # the shorter clock in seconds; NaN if unknown
    pieces: Any  # both sides', in pawns
    context: Any  # [row, column]: with a network, the full tier's
    view: Any  # [row, column]: with a network, its VIEW_COLUMNS, or zeros for a ply not shown

    def odds(self, forecaster: str = "model") -> Floats:
        odds: Floats = self.alternatives[:, ALTERNATIVES.index(forecaster)].astype(float)
        return odds


def price_games(
    sources: Sources,
    model: Model,
    ratings: RatingsModel,
    progress: Callable[[int], None],
    net: NetSource | None = None,
) -> Priced:
    job = _Pricer(model.path, model.card.version, ratings, net)
    modules = (__name__, "plyodds_lab.data.net_views", "plyodds_pricer")
    workers = net.processes(usable_cores()) if net else 0
    return build_table(sources, Priced, job, modules, progress, workers)


@dataclass(frozen=True)
class _Pricer:
    path: Path = field(repr=False)
    version: str
    ratings: RatingsModel
    net: NetSource | None

    def __call__(self, shard: Shard) -> Iterator[Priced]:
        return map(self._priced, shard.read())

    def _priced(self, game: LabGame) -> Priced:
        model, timeline = _opened(self.path), GameTimeline(game.play)
        for ply, probe in game.probes.items():
            timeline.add_probe(ply, probe)
        quoter = Quoter(Models(model), self.ratings, timeline)
        views = self.net.columns(timeline) if self.net else {}
        clocks = [timeline.history(ply).clocks for ply in range(len(timeline.positions))]
        moments, rows = [], []
        for deep, scored in ((False, game.probes), (True, game.evals)):
            for ply in scored if deep else ():
                score = on_probe_scale(game.evals[ply], game.play.year, model.card.eval_scales)
                timeline.add_deep_score(ply, score)
            undecided = [ply for ply in sorted(scored) if not timeline.positions[ply].certain]
            nodes = model.card.deep_nodes * deep
            for ply, thinking in game.moments(undecided, clocks):
                history = timeline.history(ply, deep)
                position = history.position
                odds, error = quoter.alternatives(ply, nodes, thinking)
                left = seconds_left(history.clocks, position.white_to_move, thinking)
                context, view = np.zeros(len(format_1.NAMES)), views.get(ply, [0] * VIEW_COLUMNS)
                moments.append((ply, thinking))
                rows.append(
                    (
                        *(deep, odds, np.nan if error is None else error),
                        *(scaled(history.score or 0), min(left or [np.nan])),
                        position.white.pieces + position.black.pieces,
                        quoter.full_context(ply, nodes, thinking)[0] if ply in views else context,
                        view,
                    )
                )
        is_deep, alternatives, *others, contexts, seen = (
            np.array(each, "f4") for each in zip(*rows, strict=True)
        )
        kept = slice(None if self.net else 0)
        columns = (is_deep > 0, alternatives, *others, contexts[:, kept], seen[:, kept])
        return Priced(*game.columns(moments, clocks).values(), *columns)


@cache
def _opened(path: Path) -> Model:
    return Model(path)
