"""The ways in which a set of bets can pay together, weighted to fit their latest values."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plyodds_common.contracts import Bet
from plyodds_common.messages import JointOutcomes
from plyodds_common.messages.packed_payouts import unpack
from plyodds_common.ratings.model import Floats

_DRAWN_WAYS = 2000
_FEWEST_WAYS = 8  # that are drawn for any ending, however unlikely
_MOST_STRETCH = 20  # how many times likelier than in the runs a payout may be made
_SWEEPS = 12
_CLOSE_ENOUGH = 1e-3  # in log odds
_UNNAMED = "|"  # the ending in which the winner has no contract of its own


@dataclass(frozen=True)
class Ways:
    """Ways in which an event can end, and what a share of each bet pays in them."""

    weights: Floats  # they add up to 1
    pays: dict[Bet, Floats]


def ways_of(values: Mapping[Bet, float], joint: JointOutcomes | None) -> Ways:
    """The simulator's runs, with weights that give each bet its value in `values`.

    The runs are older than the values, and may lack a bet. Then it is drawn apart from the rest,
    knowing only that a game has one result and the title one winner.
    """
    weights: Floats = np.ones(1)
    pays: dict[Bet, Floats] = {}
    if joint:
        weights = np.array(joint.weights) / sum(joint.weights)
        known = dict(zip(joint.bets, unpack(joint), strict=True))
        pays = {bet: known[name] for bet in values if (name := str(bet)) in known}
    groups: dict[str, dict[Bet, float]] = {}
    for bet, p in values.items():
        groups.setdefault("title" if bet.is_title else bet.game or str(bet), {})[bet] = p
    lacking = {
        name: group
        for name, group in groups.items()
        if not all(
            bet in pays and _is_near(float(pays[bet] @ weights), p) for bet, p in group.items()
        )
    }
    if lacking:
        copies = np.ceil(weights * _DRAWN_WAYS).astype(int)
        weights = np.repeat(weights / copies, copies)
        pays = {bet: np.repeat(paid, copies) for bet, paid in pays.items()}
    for name, group in lacking.items():
        pays |= _drawn(name, group, len(weights))
    weights = _fitted(weights, pays, values)
    possible = weights > 0
    return Ways(weights[possible], {bet: paid[possible] for bet, paid in pays.items()})


def _is_near(in_the_runs: float, p: float) -> bool:
    """Whether enough runs pay, and enough do not, to be weighted up to `p`."""
    return max(p - _MOST_STRETCH * in_the_runs, 1 - p - _MOST_STRETCH * (1 - in_the_runs)) < 1e-3


def _drawn(name: str, group: Mapping[Bet, float], ways: int) -> dict[Bet, Floats]:
    """One game's or the title's payouts. They are the same for the same name and values."""
    endings = {bet.result or "".join(bet.names): p for bet, p in group.items() if not _is_rest(bet)}
    covered = {bet: [bet.result or "".join(bet.names)] for bet in group}
    for bet in filter(_is_rest, group):
        named = [each for each in bet.names if each in endings]
        covered[bet] = [*named, _UNNAMED]
        endings[_UNNAMED] = max(group[bet] - sum(endings[each] for each in named), 0)
    odds = np.array([*endings.values(), max(1 - sum(endings.values()), 0)])
    ends = np.cumsum(np.maximum(odds, _FEWEST_WAYS / ways) * (odds > 1e-9))
    order = np.random.default_rng(zlib.crc32(name.encode())).permutation(ways)
    drawn = np.searchsorted(ends / ends[-1], (order + 0.5) / ways)
    pays = {
        bet: np.array([*(each in own for each in endings), 0.0]) for bet, own in covered.items()
    }
    return {bet: paid[drawn] for bet, paid in pays.items()}


def _is_rest(bet: Bet) -> bool:
    return bet.is_title and len(bet.names) > 1


def _fitted(weights: Floats, pays: Mapping[Bet, Floats], values: Mapping[Bet, float]) -> Floats:
    """Iterative proportional fitting, which changes the weights as little as it can."""
    for bet, p in values.items():
        if p in (0, 1) and (fitting := weights * (pays[bet] == p)).any():
            weights = fitting / fitting.sum()
    targets = [(pays[bet], p) for bet, p in values.items() if 0 < p < 1]
    for _ in range(_SWEEPS):
        furthest = 0.0
        for paid, p in targets:
            if 1e-12 < (now := paid @ weights) < 1 - 1e-12:
                if_paid, if_not = p / now, (1 - p) / (1 - now)
                weights = weights * (if_not + (if_paid - if_not) * paid)
                furthest = max(furthest, abs(math.log(if_paid / if_not)))
        if furthest < _CLOSE_ENOUGH:
            break
    return weights
