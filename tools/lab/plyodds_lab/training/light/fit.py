"""Fitting the light model: the score filter, then the outcome network, then the error.

The filter is taught by deeper searches of the same plies. The outcome network is taught first by
results, and then by what its last fit made of the plies that followed.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor, nn

from plyodds_lab.data.rows import Rows
from plyodds_lab.training.columns import column, columns
from plyodds_lab.training.light.network import LightNetwork, doubts, mean_odds
from plyodds_lab.training.light.outcome import OutcomeNetwork
from plyodds_lab.training.light.plies import Plies
from plyodds_lab.training.light.score_filter import ScoreFilter, quantile_loss
from plyodds_lab.training.mlp import cross_entropy, optimise, seed_torch
from plyodds_lab.training.targets import misreported, what_followed
from plyodds_pricer.features.ply import GROUPS, NAMES, PARTS

# The outcome network's fits, in turn: hidden units, steps for each million rows, weight decay.
# Longer fits, or larger networks, only learn the games by heart.
_ROUNDS = ((32, 800, 0.3), (64, 1200, 0.1), (64, 1500, 0.1))
FITS = 3 + len(_ROUNDS)

_BATCHES = (48, 464)  # of rows from probes, and from %eval
_FEWEST_STEPS = 60
_HIDDEN_GROUP = 0.05  # the chance that a group is shown as unknown
_STRETCHES, _STRETCH_PLIES, _FILTER_EPOCHS = 192, 12, 12
_ABOUT_THE_LAST_PLY = columns(PARTS["reading"][PARTS["reading"].index("has_before") :])

Loss = Callable[[Plies, Tensor, Tensor], Tensor]  # given some drawn rows and their targets


def fit_network(
    rows: Rows, deep_scores: Any, seed: int, progress: Callable[[int], None]
) -> LightNetwork:
    """`deep_scores` are White's, scaled, or NaN. `progress` is told of each of FITS."""
    seed_torch(seed)
    features = rows.features
    probe_scores = features[:, NAMES.index("best_line")] * features[:, NAMES.index("lead_to_move")]
    trusted = ~misreported(rows, np.where(np.isnan(deep_scores), probe_scores, deep_scores))
    network = LightNetwork(_ROUNDS[-1][0])
    _fit_filter(network.filter, rows, deep_scores)
    progress(1)
    probed, evaluated = Plies.from_probes(rows, network.filter), Plies.from_evals(rows, deep_scores)
    kinds = [each for each in (probed, evaluated) if len(each)]
    urns = [_urn(rows, each, trusted) for each in kinds]

    def fit(
        part: nn.Module, loss: Loss, targets: Any, steps: int, rate: float, decay: float
    ) -> None:
        own = [torch.from_numpy(targets[each.at]) for each in kinds]
        steps = max(steps * len(rows) // 1_000_000, _FEWEST_STEPS)
        optimise(part, partial(_batch_loss, loss, kinds, urns, own), steps, rate, decay)
        progress(1)

    for baseline, steps in ((network.engine, 500), (network.anchor, 1500)):
        fit(baseline, partial(_baseline_loss, baseline), rows.results, steps, 1e-2, 0.003)
    targets = rows.results
    for number, (units, steps, decay) in enumerate(_ROUNDS):
        if number:
            odds = np.zeros_like(targets)
            for each in kinds:  # so that %eval has the last word
                odds[each.at] = mean_odds(each.all_odds(network.outcome)).numpy()
            targets = what_followed(rows, odds)
        network.outcome = OutcomeNetwork(units)
        fit(network.outcome, partial(_outcome_loss, network.outcome), targets, steps, 5e-3, decay)
    _fit_error(network, probed, evaluated)
    network.requires_grad_(False)
    return network


def _fit_filter(score_filter: ScoreFilter, rows: Rows, deep_scores: Any) -> None:
    """On short stretches of games, each begun with no past, as a position that is typed in is."""
    kept = (rows.features[:, NAMES.index("has_probe")] > 0) & (rows.thinking == 0)
    features, games = (
        torch.from_numpy(rows.features[kept]).float(),
        torch.from_numpy(rows.game[kept]),
    )
    taught = torch.from_numpy(deep_scores[kept])[:, None] * column(features, "lead_to_move")
    if taught.isnan().all():  # the next probe has at least seen one more move
        taught = torch.where(
            (games.roll(-1) == games)[:, None], -column(features, "best_line").roll(-1), torch.nan
        )
    known = ~taught[:, 0].isnan()
    starts, taught = known.nonzero(), taught.nan_to_num()

    def loss() -> Tensor:
        at = starts[torch.randint(len(starts), (_STRETCHES,))] + torch.arange(_STRETCH_PLIES)
        at = at.clamp(max=len(features) - 1)
        stretches = features[at]
        stretches[:, 0, _ABOUT_THE_LAST_PLY] = 0
        counted = known[at] & (games[at] == games[at[:, :1]])
        return quantile_loss(score_filter.read_games(stretches), taught[at])[counted].mean()

    steps = _FILTER_EPOCHS * len(starts) // (_STRETCHES * _STRETCH_PLIES)
    optimise(score_filter, loss, max(steps, _FEWEST_STEPS), 6e-3, 0.1)


def _urn(rows: Rows, plies: Plies, trusted: Any) -> Tensor:
    """Each row as many times as it is worth drawing: strong games, and swings, matter most."""
    rating, classical = rows.least_rating[plies.at], rows.kind[plies.at] == 0
    times = 1 + (classical & (rating >= 2400))
    swing = (torch.tanh(plies.given[:, 0] / 1.4) - plies.memory[:, 1] / 2).abs().numpy()
    times *= 1 + (swing > 0.3)
    if trusted[plies.at].any():
        times *= trusted[plies.at]
    return torch.from_numpy(np.repeat(np.arange(len(plies)), times))


def _batch_loss(
    loss: Loss, kinds: Sequence[Plies], urns: Sequence[Tensor], targets: Sequence[Tensor]
) -> Tensor:
    total = torch.zeros(())
    for plies, urn, own, size in zip(kinds, urns, targets, _BATCHES, strict=False):
        drawn = urn[torch.randint(len(urn), (size,))]
        total = total + size / sum(_BATCHES) * loss(plies, drawn, own[drawn])
    return total


def _baseline_loss(baseline: nn.Module, plies: Plies, drawn: Tensor, targets: Tensor) -> Tensor:
    return cross_entropy(baseline(plies.features[drawn].float(), plies.given[drawn]), targets)


def _outcome_loss(network: OutcomeNetwork, plies: Plies, drawn: Tensor, targets: Tensor) -> Tensor:
    """Hiding groups teaches the network to do without them, as it must when clocks are missing.

    Some rows show only the first few, which is how a price is split into its factors.
    """
    first_few = torch.arange(len(GROUPS)) < torch.randint(10 * len(GROUPS), (len(drawn), 1))
    shown = first_few & (torch.rand(len(drawn), len(GROUPS)) > _HIDDEN_GROUP)
    return cross_entropy(mean_odds(plies.odds(network, drawn, shown.float())).log(), targets)


@torch.no_grad()
def _fit_error(network: LightNetwork, probed: Plies, evaluated: Plies) -> None:
    """By how far %eval moved the probe's price, where a ply has both."""
    offsets = probed.scores - probed.scores.median(1, keepdim=True).values
    network.usual_offsets = (offsets * column(probed.features, "lead_to_move")).median(0).values
    _, own, theirs = np.intersect1d(probed.at, evaluated.at, return_indices=True)
    if not len(own):
        return
    odds = probed.all_odds(network.outcome)[own]
    deep_odds = mean_odds(evaluated.odds(network.outcome, torch.from_numpy(theirs)))
    parts = doubts(odds).double().numpy()
    squares = ((deep_odds - mean_odds(odds)).abs().amax(-1) ** 2).double().numpy()

    def loss(log_weights: Any) -> float:
        """It is least where the squared error is the mean squared move."""
        errors = np.sqrt(parts @ np.exp(log_weights))
        return float(np.mean(squares / errors + errors))

    network.error_weights = torch.tensor(np.exp(minimize(loss, [0, -7]).x).round(5)).float()
