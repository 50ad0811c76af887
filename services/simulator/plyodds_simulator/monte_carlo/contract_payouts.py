"""What a set of bets paid in each run, from which any weights give their values."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from plyodds_common.contracts import Bet
from plyodds_common.ratings.model import Floats
from plyodds_simulator.model.match_odds import Ints
from plyodds_simulator.monte_carlo.contracts import Batch, Rule


def batch_payouts(rules: Sequence[Rule], batch: Batch) -> Any:
    """[run, bet]. It is sparse, since most bets pay in few runs."""
    paid = np.empty((len(rules), len(batch.out.weight)), np.float32)
    for row, rule in zip(paid, rules, strict=True):
        row[:] = rule(batch)
    return scipy.sparse.csr_array(paid.T) if rules else paid.T  # SciPy is slow to load


@dataclass(frozen=True)
class Payouts:
    """Bets, and what a share of each paid in every run."""

    bets: tuple[Bet, ...]
    paid: Any  # sparse [bet, run]
    scores: Ints  # [run, match]: of the whole current round

    @classmethod
    def joined(cls, bets: Sequence[Bet], batches: Sequence[tuple[Any, Ints]]) -> "Payouts":
        paid, scores = zip(*batches, strict=True)
        whole = scipy.sparse.vstack(paid).T.tocsr() if bets else np.vstack(paid).T
        return cls(tuple(bets), whole, np.concatenate(scores))

    def value(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each bet's mean payout under the runs' weights, and the Monte Carlo error of that."""
        shares = weights / weights.sum()
        squares = shares @ shares
        p, paid_squares = self.paid @ shares, self.paid @ shares**2
        p[p > 1 - 1e-9] = 1
        # As for the title. Where a payout is split, this is a little over the true variance.
        variance = paid_squares * (1 - p) ** 2 + (squares - paid_squares) * p**2
        unseen = max(squares - 1 / len(shares), 0) * (p < 1)
        return p, np.hypot(np.sqrt(np.maximum(variance, 0)), unseen)
