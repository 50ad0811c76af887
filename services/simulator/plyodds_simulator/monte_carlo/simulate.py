"""A fresh simulation of a scenario."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from plyodds_common.contracts import Bet
from plyodds_common.errors import InputError
from plyodds_common.messages import Price
from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.model.match_odds import Ints
from plyodds_simulator.model.scenario import RoundOdds, Scenario
from plyodds_simulator.monte_carlo.contract_payouts import Payouts, batch_payouts
from plyodds_simulator.monte_carlo.contracts import Batch, Rule, payout_rules
from plyodds_simulator.monte_carlo.reweight import MEDALS
from plyodds_simulator.monte_carlo.runs import Estimate, Runs

KEY_MATCHES = 12
_CHUNK = 1000  # fixed, so that sums are taken in one order however many threads there are
_PILOT_RUNS = 2000
_MEDAL_WORTH = 0.1  # beside the title, when choosing key matches
_TALLIES = ("path", "ranks", "opponents", "reach")


@dataclass(frozen=True)
class Simulation:
    """A set of runs, and the distributions that were counted while drawing them."""

    scenario: Scenario
    odds: RoundOdds
    runs: Runs
    estimate: Estimate
    path: Floats  # [round, team, points]; zero for the rounds already played
    ranks: Floats  # [team, rank]
    opponents: Floats  # [team, opponent] in the round after the current
    reach: Floats  # [team, n]: it goes out among a knock-out's last 2**n
    playoff: float  # that first place is played off
    payouts: Payouts
    refused: Mapping[Bet, str]  # the bets that this event cannot settle, and why


def simulate(
    scenario: Scenario,
    runs: int,
    seed: int = 0,
    threads: int = 1,
    prices: Mapping[str, Price] | None = None,
    progress: Callable[[int], None] = lambda _: None,
    bets: Sequence[Bet] = (),
) -> Simulation:
    """Given `prices`, even none, the runs are drawn so as to survive re-weighting.

    What each of `bets` pays is kept for every run, unless this event cannot settle it.
    """
    odds = scenario.round_odds(prices or {})
    matches = np.arange(len(scenario.pairs))
    rules, refused = payout_rules(scenario, odds, bets)
    draw = partial(_draw, scenario, scenario.pasts(prices or {}), rules, refused, seed, threads)
    if prices is None or not len(matches):
        return draw(odds, odds.scores, matches, runs, progress)
    # A pilot with every upset made likelier shows which teams could still matter.
    possible = odds.scores > 0
    even = possible / possible.sum(axis=1, keepdims=True)
    upset = replace(odds, scores=0.7 * odds.scores + 0.3 * even)
    pilot = draw(upset, upset.scores, matches[:0], _PILOT_RUNS)
    undecided = possible.sum(axis=1) > 1
    stakes = _at_stake(pilot)[scenario.pairs].sum(axis=1) * undecided
    key = np.argsort(-stakes, kind="stable")[: min(KEY_MATCHES, int(undecided.sum()))]
    # Unlikely scores of the key matches are oversampled, so that a blunder still finds runs.
    flattening = np.zeros((len(matches), 1))
    flattening[key, 0] = np.clip(0.02 + 0.6 * stakes[key], None, 0.35)
    return draw(odds, (1 - flattening) * odds.scores + flattening * even, key, runs, progress)


def _at_stake(pilot: Simulation) -> Floats:
    """For each team: the title, a medal, and the most open of the other bets on it."""
    names, payouts = pilot.scenario.names, pilot.payouts
    in_doubt = np.zeros(len(names))
    for bet, p in zip(payouts.bets, payouts.value(pilot.estimate.weights)[0], strict=True):
        teams = [names.index(name) for name in bet.names if bet.kind != "win"]
        in_doubt[teams] = np.maximum(in_doubt[teams], p * (1 - p))
    return pilot.estimate.p_win + _MEDAL_WORTH * (pilot.estimate.p_medal + in_doubt)


def _draw(
    scenario: Scenario,
    pasts: Sequence[tuple[float, Scenario]],
    rules: Mapping[Bet, Rule],
    refused: Mapping[Bet, str],
    seed: int,
    threads: int,
    odds: RoundOdds,
    drawn_from: Floats,
    key: Ints,
    runs: int,
    progress: Callable[[int], None] = lambda _: None,
) -> Simulation:
    tournament, teams = scenario.tournament, len(scenario.line_ups)
    form = format_of(tournament)
    blank = partial(_blank, teams, tournament.rules.rounds, form.most_points(tournament))
    work = [
        (play_runs, share[at : at + _CHUNK])
        for past, share in _shares(pasts, runs)
        for play_runs in [form.runner(past, odds, drawn_from)]
        for at in range(0, len(share), _CHUNK)
    ]

    def play(job: int) -> tuple[Outputs, Any]:
        play_runs, numbers = work[job]
        out = blank(len(numbers), len(scenario.pairs))
        play_runs(seed, numbers.start, out)
        paid = batch_payouts([*rules.values()], Batch(out, scenario.names, seed, numbers.start))
        leaders = out.order[:, : max(MEDALS, out.shared.max())].copy()
        return out._replace(order=leaders, points=None, place=None, reached=None), paid

    total = blank(0, 0)
    chunks, batches = [], []
    pool = ThreadPoolExecutor(threads)
    try:
        for chunk, paid in (pool.map if threads > 1 else map)(play, range(len(work))):
            for name in _TALLIES:
                getattr(total, name)[:] += getattr(chunk, name)
            chunks.append(chunk._replace(**dict.fromkeys(_TALLIES)))
            batches.append((paid, chunk.scores))
            progress(len(chunk.weight))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    kept = _joined(chunks, key, odds.scores[key])
    estimate = kept.estimate(teams)
    if estimate is None:
        raise InputError("no simulated run meets the pins: they conflict, or need more --runs")
    weight = kept.weights.sum()
    path, ranks, opponents, reach = (getattr(total, name) / weight for name in _TALLIES)
    playoff = min(float(sum(chunk.weight @ chunk.playoff for chunk in chunks) / weight), 1)
    payouts = Payouts.joined([*rules], batches)
    return Simulation(
        scenario, odds, kept, estimate, path, ranks, opponents, reach, playoff, payouts, refused
    )


def _shares(pasts: Sequence[tuple[float, Scenario]], runs: int) -> Iterator[tuple[Scenario, range]]:
    """The runs that start from each past, as many as its probability earns it."""
    ends = np.cumsum([0, *(p for p, _ in pasts)])
    bounds = np.rint(runs * ends / ends[-1]).astype(int).tolist()
    for (_, past), (first, end) in zip(pasts, pairwise(bounds), strict=True):
        if first < end:
            yield past, range(first, end)


def _blank(teams: int, rounds: int, most_points: int, runs: int, matches: int) -> Outputs:
    return Outputs(
        weight=np.zeros(runs),
        scores=np.zeros((runs, matches), np.uint8),
        order=np.zeros((runs, teams), np.uint16),
        shared=np.zeros(runs, np.uint16),
        path=np.zeros((rounds, teams, most_points + 1)),
        ranks=np.zeros((teams, teams)),
        opponents=np.zeros((teams, teams)),
        reach=np.zeros((teams, (teams - 1).bit_length() + 2)),
        points=np.zeros((runs, teams), np.uint16),
        place=np.zeros((runs, teams), np.uint16),
        reached=np.zeros((runs, teams), np.uint16),
        playoff=np.zeros(runs, bool),
    )


def _joined(chunks: list[Outputs], key: Ints, odds: Floats) -> Runs:
    width = max(chunk.order.shape[1] for chunk in chunks)
    leaders = [np.pad(c.order, ((0, 0), (0, width - c.order.shape[1]))) for c in chunks]
    return Runs(
        key_matches=key,
        odds=odds,
        weights=np.concatenate([chunk.weight for chunk in chunks]),
        scores=np.ascontiguousarray(np.concatenate([chunk.scores[:, key] for chunk in chunks])),
        leaders=np.concatenate(leaders),
        shared=np.concatenate([chunk.shared for chunk in chunks]),
    )
