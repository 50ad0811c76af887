"""Fitting the live-game model: price = softmax(anchor + correction).

A game's plies share one result, so the sample is only as large as the number of games. The
correction is therefore fitted twice: once on results, and again on what the first fit made of
the plies that followed, which says the same on average with far less noise.

Real games hardly show a strong player a queen down, or mated in the opening, and a network left
to guess there guesses badly. So the model's shape does: as the score grows decisive, both the
rating gap and the whole correction fade out. Past five pawns, `rout` takes over.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from plyodds_lab.data.rows import Rows
from plyodds_lab.training.mlp import Array, Batch, Mlp, softmax
from plyodds_pricer.features.light import DECISIVE, GROUP_OF, GROUPS, NAMES

ANCHOR_COLUMNS = len(GROUPS["anchor"])
ENGINE_COLUMNS = NAMES.index("lead_rating")  # the anchor's, without ratings or move number
SCORE_COLUMN = NAMES.index("lead_score_coarse")
RATING_COLUMNS = [NAMES.index("lead_rating"), NAMES.index("rating_draw")]
MATE_POWER = 101  # of the coarse score; added to it, it sets a forced mate apart from a mere rout
ENSEMBLE = 3
FITS = 3 + ENSEMBLE

_BATCH = 512
_HIDDEN_GROUP = 0.1  # the chance that a group is shown as unknown
_FADE_PER_PLY = 0.93  # of a later ply's weight in the target
_TWINS = 96  # in a batch
_TWIN_COST = 3  # per point of expected score lost
_POINTS = np.array([1, 0.5, 0], "f4")
_STRONG = 2400
_OVERWHELMING = 0.9  # of the coarse score: nine pawns
_WILD_SWING = 0.7  # of the score, from −1 to 1
_ROWS_PER_STEP = 150


@dataclass(frozen=True)
class Fitted:
    engine: Mlp  # the score alone
    anchor: Mlp  # the score, the ratings and the move number
    correction: Mlp


def fit_model(rows: Rows, seed: int, progress: Callable[[int], None] = lambda _: None) -> Fitted:
    """`progress` is told of each of the FITS networks."""
    dice = np.random.default_rng(seed)
    rows = rows.where(~np.isin(rows.game, misrelayed(rows)))
    undecided = 1 - rows.features[:, [SCORE_COLUMN]].astype("f4") ** 2
    rows.features[:, RATING_COLUMNS] *= undecided**2
    rows.features[:, SCORE_COLUMN] += rows.features[:, SCORE_COLUMN].astype("f4") ** MATE_POWER
    results = np.eye(3, dtype="f4")[rows.outcome]
    # Probed games are scarce, and strong games matter most, so both are drawn more often.
    often = np.where(rows.deep, np.where(rows.least_rating >= _STRONG, 2, 1), 5)
    urn = np.repeat(np.arange(len(rows), dtype="i4"), often * (rows.nudge == 0))
    steps = max(len(rows) // _ROWS_PER_STEP, 500)

    def fit(
        columns: int, base: Array, targets: Array, units: int, rate: float, decay: float
    ) -> Mlp:
        network = Mlp.untrained(NAMES[:columns], units, dice)
        scale = undecided if columns > ANCHOR_COLUMNS else np.ones_like(undecided)
        batches = _batches(rows, urn, columns, (base, scale, targets), dice)
        network.train(batches, steps, rate, decay)
        progress(1)
        return network

    nothing = np.zeros_like(results)
    engine = fit(ENGINE_COLUMNS, nothing, results, 12, 1e-2, 0.003)
    anchor = fit(ANCHOR_COLUMNS, nothing, results, 24, 1e-2, 0.003)
    anchored = anchor.logits(rows.features[:, :ANCHOR_COLUMNS])
    first = fit(len(NAMES), anchored, results, 32, 3e-3, 0.2)
    targets = what_followed(
        rows, softmax(anchored + undecided * first.logits(rows.features)), results
    )
    corrections = [fit(len(NAMES), anchored, targets, 48, 4e-3, 0.05) for _ in range(ENSEMBLE)]
    return Fitted(engine, anchor, Mlp.mean_of(corrections))


def misrelayed(rows: Rows) -> Array:
    """Games whose result or moves are likely wrong. They are few, but they are all that the
    network would have to go on where scores are extreme. Evaluation keeps them.

    Either the last score contradicts the result, or a piece hangs for three plies running.
    """
    plain = np.flatnonzero((rows.thinking == 0) & (rows.nudge == 0))
    game, outcome = rows.game[plain], rows.outcome[plain]
    coarse, score = (
        rows.features[plain, column] for column in (SCORE_COLUMN, NAMES.index("lead_score"))
    )
    goes_on = np.append((np.diff(game) == 0) & (np.diff(rows.deep[plain]) == 0), False)
    upside_down = ~goes_on & (coarse * (outcome - 1) > DECISIVE)
    upside_down |= ~goes_on & (outcome == 1) & (np.abs(coarse) > _OVERWHELMING)
    wild = goes_on & (np.abs(np.roll(score, -1) - score) > _WILD_SWING)
    return game[upside_down | (wild & np.roll(wild, 1) & np.roll(wild, 2))]


def _batches(
    rows: Rows, urn: Array, columns: int, by_row: Sequence[Array], dice: np.random.Generator
) -> Iterator[Batch]:
    twins = np.flatnonzero(rows.nudge)
    pairs = _TWINS if len(twins) and columns > ANCHOR_COLUMNS else 0
    while True:
        nudged = dice.choice(twins, pairs)
        drawn = np.concatenate([urn[dice.integers(0, len(urn), _BATCH)], nudged - 1, nudged])
        features = rows.features[drawn, :columns].astype("f4")
        if columns > ANCHOR_COLUMNS:
            features[:_BATCH] *= _shown_groups(dice)[:, GROUP_OF]
        base, scale, targets = (each[drawn] for each in by_row)
        yield features, partial(_gradient, base, scale, targets, rows.nudge[nudged])


def _gradient(base: Array, scale: Array, targets: Array, helped: Array, logits: Array) -> Array:
    """Of the log loss, plus a cost for each twin that is priced worse for the side it helps."""
    odds = softmax(base + scale * logits)
    gradient = (odds - targets) / _BATCH
    scores = odds[_BATCH:] @ _POINTS
    plain, nudged = scores.reshape(2, -1)
    push = _TWIN_COST / _TWINS * helped * (helped * (nudged - plain) < 0)
    by_score = odds[_BATCH:] * (_POINTS - scores[:, None])
    gradient[_BATCH:] = np.concatenate([push, -push])[:, None] * by_score
    return scale * gradient


def _shown_groups(dice: np.random.Generator) -> Array:
    """Hiding groups teaches the model to do without them, as it must when clocks are missing.

    Some rows show only the first few, which is how a price is split into its factors.
    """
    shown = dice.random((_BATCH, len(GROUPS))) > _HIDDEN_GROUP
    first_few = dice.integers(1, 8 * len(GROUPS), (_BATCH, 1))
    shown &= np.arange(len(GROUPS)) < first_few
    shown[:, 0] = True
    return shown


def what_followed(rows: Rows, odds: Array, results: Array) -> Array:
    """For each row, a fading mean of the odds at later plies, ending in the result."""
    targets = results.copy()
    starts = [0, *(np.flatnonzero(np.diff(rows.game)) + 1), len(rows)]
    for start, end in pairwise(starts):
        plies = rows.ply[start:end]
        moved = (rows.thinking[start:end] == 0) & (rows.nudge[start:end] == 0)
        by_ply = np.tile(results[start], (plies.max() + 2, 1))
        by_ply[plies[moved]] = odds[start:end][moved]  # deep rows come last, and so win
        doubt = lfilter(
            [1 - _FADE_PER_PLY], [1, -_FADE_PER_PLY], by_ply[:0:-1] - results[start], axis=0
        )
        targets[start:end] += doubt[::-1][plies]
    return targets
