"""The ways in which bets pay together, few enough to go in a message."""

import numpy as np

from plyodds_common.messages import JointOutcomes, Stamp
from plyodds_common.messages.packed_payouts import as_bytes, pack
from plyodds_common.ratings.model import Floats
from plyodds_simulator.monte_carlo.simulate import Simulation

MOST_WAYS = 4000
_MOST_PAYOUTS = 1_200_000  # so that even those that do not compress fit one of Kafka's messages
_MOST_GAMES = 16
_LEAST_SWING = 0.002
_DIGITS = 4


def joint_outcomes(
    simulation: Simulation, swings: dict[str, Floats], stamp: Stamp, most_ways: int = MOST_WAYS
) -> JointOutcomes:
    """Runs in which all bets pay alike are one way. If there are too many, every nth run is kept.

    A fresh simulation repeats the last one's luck, so those runs change only by the news.
    """
    payouts, weights = simulation.payouts, simulation.runs.weights
    names = [str(bet) for bet in payouts.bets]
    most_ways = min(most_ways, _MOST_PAYOUTS // max(len(names), 1))
    # Runs that pay differently have different sums, but for a chance of nothing to speak of.
    marks = np.random.default_rng(0).random(len(names)) @ payouts.paid
    kept = np.flatnonzero(weights)
    if len(np.unique(marks[kept])) > most_ways:
        kept = kept[:: -(-len(kept) // most_ways)]
    _, first, way = np.unique(marks[kept], return_index=True, return_inverse=True)
    shares = np.bincount(way, weights[kept]) / weights[kept].sum()
    largest = sorted(swings, key=lambda game: -np.abs(swings[game]).max())[:_MOST_GAMES]
    return JointOutcomes(
        **stamp,
        state=str(simulation.scenario.state),
        bets=tuple(names),
        weights=tuple(float(f"{share:.{_DIGITS}g}") for share in shares),
        payouts=pack(as_bytes(payouts.paid[:, kept[first]].toarray())),
        swings={
            game: {
                name: tuple(swing.round(_DIGITS))
                for name, swing in zip(names, swings[game].T, strict=True)
                if np.abs(swing).max() >= _LEAST_SWING
            }
            for game in largest
        },
    )
