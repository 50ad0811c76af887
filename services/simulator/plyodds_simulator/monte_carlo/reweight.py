"""Counting winners under new weights: the step that runs on every price."""

from typing import Any

from plyodds_simulator.monte_carlo.jit import compiled

MEDALS = 3
WIN, WIN_SQUARED, TOP_SHARED, MEDAL = range(4)


@compiled
def reweight(
    drawn: Any, scores: Any, ratios: Any, leaders: Any, shared: Any, weights: Any, sums: Any
) -> None:
    """Scale each run's weight by `ratios[match, its score]`, and add it to its leaders' `sums`."""
    for run in range(len(drawn)):
        weight = drawn[run]
        for match in range(len(ratios)):
            weight *= ratios[match, scores[run, match]]
        weights[run] = weight
        sums[WIN, leaders[run, 0]] += weight
        sums[WIN_SQUARED, leaders[run, 0]] += weight * weight
        for rank in range(shared[run]):
            sums[TOP_SHARED, leaders[run, rank]] += weight
        for rank in range(min(MEDALS, leaders.shape[1])):
            sums[MEDAL, leaders[run, rank]] += weight
