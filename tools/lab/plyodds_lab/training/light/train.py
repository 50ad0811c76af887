"""`plyodds train`: from PGN files to an ONNX model."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.messages import PROBE_NODES
from plyodds_common.ratings.model import RatingsModel
from plyodds_lab.data.dataset import Sources, build_rows, fit_eval_scales, wanted_games
from plyodds_lab.data.games import heading
from plyodds_lab.training.decisive_scores import fit_rout
from plyodds_lab.training.light.fit import FITS, fit_model
from plyodds_lab.training.mlp import Array
from plyodds_lab.training.onnx_export import onnx_bytes
from plyodds_lab.training.tendencies import Dated, fit_tendencies, read_results
from plyodds_pricer.features.light import NAMES
from plyodds_pricer.models.light import ModelCard

# Given a label and a total, gives a function to tell of each piece of work done.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]

_DEEP_NODES = 1_000_000  # what Lichess's analysis is taken to be worth


def train_model(
    sources: Sources,
    results: Sequence[Path],
    ratings: RatingsModel,
    engine: str,
    before: date | None,
    seed: int,
    progress: Progress,
) -> bytes:
    """Events that ended on or after `before` are held out."""
    with progress("Reading games", None) as advance:
        games = list(_headings(sources, advance))
        earlier = [each for path in results for each in read_results(path)]
        tendencies = fit_tendencies([*earlier, *games], ratings)
        eval_scales = fit_eval_scales(sources)
    with progress("Probing and describing games", len(games)) as advance:
        rows = build_rows(sources, ratings, tendencies, eval_scales, advance)
    if before:
        rows = rows.where(rows.day < int(f"{before:%Y%m%d}"))
    if rows.deep.all():
        raise InputError("no game has probes: give --probes, or a lower --probe-above")
    with progress("Fitting networks", FITS) as advance:
        fitted = fit_model(rows, seed, advance)
    probed, evaluated = (len(np.unique(rows.game[rows.deep == deep])) for deep in (False, True))
    networks = _version(fitted.correction.hidden)
    card = ModelCard(
        version=networks,
        networks=networks,
        features=NAMES,
        engine=engine,
        probe_nodes=PROBE_NODES,
        deep_engine="%eval comments" if evaluated else None,
        deep_nodes=_DEEP_NODES,
        eval_scales=dict(eval_scales),
        draw_tendencies={key: tuple(steps) for key, steps in tendencies.items()},
        fitted_on=f"{probed:,} games with probes and {evaluated:,} with %eval, to {rows.day.max()}",
    )
    rout = fit_rout(partial(onnx_bytes, fitted, card), rows)
    version = _version(fitted.correction.hidden, rout.weights, rout.mate)
    return onnx_bytes(fitted, card.model_copy(update={"version": version}), rout)


def _version(*weights: Array) -> str:
    content = b"".join(each.tobytes() for each in weights)
    return f"light-{hashlib.sha256(content).hexdigest()[:8]}"


def _headings(sources: Sources, advance: Callable[[int], None]) -> Iterator[Dated]:
    for path in sources.files:
        for game in wanted_games(sources, path):
            advance(1)
            day = f"{game.day:%Y%m%d}" if game.day else f"{path} {game.number}"
            yield day, heading(game, None), game.result
