"""Fitting the live-game model: price = softmax(anchor + correction).

A game's plies share one result, so the sample is only as large as the number of games. The
correction is therefore fitted twice: once on results, and again on what the first fit made of
the plies that followed, which says the same on average with far less noise.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from plyodds_lab.network import Array, Batch, Network, softmax
from plyodds_lab.rows import Rows
from plyodds_pricer.features import GROUP_OF, GROUPS, NAMES

ANCHOR_COLUMNS = len(GROUPS["anchor"])
ENGINE_COLUMNS = NAMES.index("lead_rating")  # the anchor's, without the ratings
ENSEMBLE = 3
FITS = 3 + ENSEMBLE

_BATCH = 512
_HIDDEN_GROUP = 0.1  # the chance that a group is shown as unknown
_FADE_PER_PLY = 0.93  # of a later ply's weight in the target
_STRONG = 2400
_ROWS_PER_STEP = 150


@dataclass(frozen=True)
class Fitted:
    engine: Network  # the score alone
    anchor: Network  # the score and the ratings
    correction: Network


def fit_model(rows: Rows, seed: int, progress: Callable[[int], None] = lambda _: None) -> Fitted:
    """`progress` is told of each of the FITS networks."""
    dice = np.random.default_rng(seed)
    results = np.eye(3, dtype="f4")[rows.outcome]
    # Probed games are scarce, and strong games matter most, so both are drawn more often.
    often = np.where(rows.deep, np.where(rows.least_rating >= _STRONG, 2, 1), 5)
    urn = np.repeat(np.arange(len(rows), dtype="i4"), often)
    steps = max(len(rows) // _ROWS_PER_STEP, 500)

    def fit(
        columns: int, base: Array, targets: Array, units: int, rate: float, decay: float
    ) -> Network:
        network = Network.untrained(NAMES[:columns], units, dice)
        network.train(_batches(rows, urn, columns, base, targets, dice), steps, rate, decay)
        progress(1)
        return network

    nothing = np.zeros_like(results)
    engine = fit(ENGINE_COLUMNS, nothing, results, 12, 1e-2, 0.003)
    anchor = fit(ANCHOR_COLUMNS, nothing, results, 24, 1e-2, 0.003)
    anchored = anchor.logits(rows.features[:, :ANCHOR_COLUMNS])
    first = fit(len(NAMES), anchored, results, 32, 3e-3, 0.2)
    targets = _what_followed(rows, softmax(anchored + first.logits(rows.features)), results)
    corrections = [fit(len(NAMES), anchored, targets, 48, 4e-3, 0.05) for _ in range(ENSEMBLE)]
    return Fitted(engine, anchor, Network.mean_of(corrections))


def _batches(
    rows: Rows, urn: Array, columns: int, base: Array, targets: Array, dice: np.random.Generator
) -> Iterator[Batch]:
    while True:
        drawn = urn[dice.integers(0, len(urn), _BATCH)]
        features = rows.features[drawn, :columns].astype("f4")
        if columns > ANCHOR_COLUMNS:
            features *= _shown_groups(dice)[:, GROUP_OF]

        def gradient(logits: Array, drawn: Array = drawn) -> Array:
            return (softmax(logits + base[drawn]) - targets[drawn]) / _BATCH

        yield features, gradient


def _shown_groups(dice: np.random.Generator) -> Array:
    """Hiding groups teaches the model to do without them, as it must when clocks are missing.

    Some rows show only the first few, which is how a price is split into its factors.
    """
    shown = dice.random((_BATCH, len(GROUPS))) > _HIDDEN_GROUP
    first_few = dice.integers(1, 8 * len(GROUPS), (_BATCH, 1))
    shown &= np.arange(len(GROUPS)) < first_few
    shown[:, 0] = True
    return shown


def _what_followed(rows: Rows, odds: Array, results: Array) -> Array:
    """For each row, a fading mean of the odds at later plies, ending in the result."""
    targets = results.copy()
    starts = [0, *(np.flatnonzero(np.diff(rows.game)) + 1), len(rows)]
    for start, end in pairwise(starts):
        plies, moved = rows.ply[start:end], rows.thinking[start:end] == 0
        by_ply = np.tile(results[start], (plies.max() + 2, 1))
        by_ply[plies[moved]] = odds[start:end][moved]  # deep rows come last, and so win
        doubt = lfilter(
            [1 - _FADE_PER_PLY], [1, -_FADE_PER_PLY], by_ply[:0:-1] - results[start], axis=0
        )
        targets[start:end] += doubt[::-1][plies]
    return targets
