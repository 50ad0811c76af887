"""Random numbers, each a hash of the seed, the run, the round and an entrant.

So the answer does not depend on how runs are shared among threads, and a fresh run differs from
the last only by news.
"""

from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import MAX_TEAMS
from plyodds_simulator.monte_carlo.jit import compiled, small

FORM, LOTS = np.int64(62), np.int64(63)  # in place of a round's index


@small
def run_key(seed: int, run: int) -> Any:
    return _mix(_mix(np.uint64(seed)) + np.uint64(run))


@small
def uniform(key: Any, round_index: Any, entrant: Any) -> Any:
    """A number from 0 up to 1."""
    bits = _mix(key + np.uint64(round_index * MAX_TEAMS + entrant))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


def uniforms(seed: int, first_run: int, runs: int, round_index: Any, entrants: int) -> Floats:
    """One round's numbers [run, entrant]."""
    numbers = np.empty((runs, entrants))
    _fill(seed, first_run, int(round_index), numbers)
    return numbers


@compiled
def _fill(seed: int, first_run: int, round_index: int, numbers: Any) -> None:
    for run in range(numbers.shape[0]):
        key = run_key(seed, first_run + run)
        for entrant in range(numbers.shape[1]):
            numbers[run, entrant] = uniform(key, round_index, entrant)


@small
def _mix(x: Any) -> Any:
    """SplitMix64's output function."""
    x = (x + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))
