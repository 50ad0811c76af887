"""`plyodds train`: from PGN files to an ONNX model."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES
from plyodds_common.ratings.draws import DrawTendencies
from plyodds_common.ratings.model import RatingsModel
from plyodds_lab.data.dataset import Sources, build_table
from plyodds_lab.data.games import heading, is_classical
from plyodds_lab.data.rows import Describer, Rows
from plyodds_lab.data.table import KINDS
from plyodds_lab.training.light.fit import FITS, fit_network
from plyodds_lab.training.onnx_export import onnx_bytes, version_of
from plyodds_lab.training.tendencies import Dated, fit_tendencies, read_results
from plyodds_pricer.features.ply import NAMES
from plyodds_pricer.features.search import scaled
from plyodds_pricer.models.light import ModelCard
from plyodds_pricer.models.pgn_eval_scales import EvalScales, on_probe_scale

# Given a label and a total, gives a function to tell of each piece of work done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]

_DEEP_NODES = 1_000_000  # what Lichess's analysis is taken to be worth
_ENOUGH_GAMES = 200  # of a fast kind, for the card to claim it
_SCALE_RANGE, _SCALE_PLIES = (40, 300), 500  # centipawns: clear of zero, and short of decided


@dataclass(frozen=True)
class Prober:
    """What made the probes: an engine, and a kind of search."""

    engine: str
    search: str


def train_model(
    sources: Sources,
    results: Sequence[Path],
    ratings: RatingsModel,
    prober: Prober,
    before: date | None,
    seed: int,
    progress: Progress,
) -> bytes:
    """Events that ended on or after `before` are held out."""
    with progress("Reading games", None) as advance:
        earlier = [each for path in results for each in read_results(path)]
        tendencies = fit_tendencies([*earlier, *_headings(sources, advance)], ratings)
    with progress("Probing and describing games", None) as advance:
        rows = build_table(
            sources, Rows, Describer(ratings, tendencies), [Rows.__module__], advance
        )
    eval_scales = fit_eval_scales(rows)  # they use no result, so held-out years have theirs too
    if before:
        rows = rows.where(rows.day < int(f"{before:%Y%m%d}"))
    with progress("Fitting networks", FITS) as advance:
        return fit_model(rows, tendencies, eval_scales, prober, seed, advance)


def fit_model(
    rows: Rows,
    tendencies: DrawTendencies,
    eval_scales: EvalScales,
    prober: Prober,
    seed: int,
    advance: Callable[[int], None],
) -> bytes:
    probed = len(np.unique(rows.game[rows.features[:, NAMES.index("has_probe")] > 0]))
    evaluated = len(np.unique(rows.game[~np.isnan(rows.evals)]))
    if not probed:
        raise InputError("no game has probes: give --probes, or a lower --probe-above")
    network = fit_network(rows, _deep_scores(rows, eval_scales), seed, advance)
    games = [len(np.unique(rows.game[rows.kind == at])) for at in range(len(KINDS))]
    card = ModelCard(
        format=2,
        version=version_of("light", network),
        features=NAMES,
        engine=prober.engine,
        probe_nodes=PROBE_NODES,
        search=prober.search,
        deep_engine="%eval comments" if evaluated else None,
        deep_nodes=_DEEP_NODES,
        eval_scales=dict(eval_scales),
        draw_tendencies={key: tuple(steps) for key, steps in tendencies.items()},
        kinds=tuple(
            k for k, n in zip(KINDS, games, strict=True) if n >= min(_ENOUGH_GAMES, max(games))
        ),
        endings=True,
        rows=hashlib.sha256(rows.features).hexdigest()[:8],
        fitted_on=f"{probed:,} games with probes and {evaluated:,} with %eval, to {rows.day.max()}",
    )
    return onnx_bytes(network, network.example_inputs(), network.OUTPUTS, card)


def fit_eval_scales(rows: Rows) -> EvalScales:
    """The median size of a year's %eval beside the probe's score, which is one fixed engine's."""
    best, to_move = (rows.features[:, NAMES.index(name)] for name in ("best_line", "lead_to_move"))
    probe = 100 * np.sinh(best.astype(float)) * to_move
    kept = (abs(probe) >= _SCALE_RANGE[0]) & (abs(probe) < _SCALE_RANGE[1])
    kept &= ~np.isnan(rows.evals) & (rows.thinking == 0) & (rows.year > 0)
    ratios, years = rows.evals[kept] / probe[kept], rows.year[kept]
    return {
        int(year): round(float(np.median(ratios[years == year])), 2)
        for year, plies in zip(*np.unique(years, return_counts=True), strict=True)
        if plies > _SCALE_PLIES
    }


def _deep_scores(rows: Rows, scales: EvalScales) -> Any:
    """Each row's %eval as the pricer would take it; NaN where there is none."""
    scores = np.full(len(rows), np.nan, "f4")
    for year in np.unique(rows.year).tolist():
        own = (rows.year == year) & ~np.isnan(rows.evals)
        evals, at = np.unique(rows.evals[own].astype(int), return_inverse=True)
        scores[own] = np.array([scaled(on_probe_scale(e, year, scales)) for e in evals.tolist()])[
            at
        ]
    return scores


def _headings(sources: Sources, advance: Callable[[int], None]) -> Iterator[Dated]:
    for path in sources.files:
        for game in filter(is_classical, sources.games_of(path)):
            advance(1)
            day = f"{game.day:%Y%m%d}" if game.day else f"{path} {game.number}"
            yield day, heading(game, None), game.result
