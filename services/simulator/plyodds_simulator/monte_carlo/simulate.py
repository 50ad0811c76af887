"""A fresh simulation of a scenario."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.messages import Price
from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.model.match_odds import Ints, add_boards
from plyodds_simulator.model.scenario import RoundOdds, Scenario
from plyodds_simulator.monte_carlo.reweight import MEDALS
from plyodds_simulator.monte_carlo.runs import Estimate, Runs

KEY_MATCHES = 12
_CHUNK = 1000  # fixed, so that sums are taken in one order however many threads there are
_PILOT_RUNS = 2000
_MEDAL_WORTH = 0.1  # beside the title, when choosing key matches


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


def simulate(
    scenario: Scenario,
    runs: int,
    seed: int = 0,
    threads: int = 1,
    prices: Mapping[str, Price] | None = None,
    progress: Callable[[int], None] = lambda _: None,
) -> Simulation:
    """Given `prices`, even none, the runs are drawn so as to survive re-weighting."""
    odds = scenario.round_odds(prices or {})
    matches = np.arange(len(scenario.pairs))
    pasts = scenario.pasts(prices or {})
    if prices is None or not len(matches):
        return _draw(scenario, pasts, odds, odds.scores, matches, runs, seed, threads, progress)
    # A pilot with every upset made likelier shows which teams could still matter.
    even = _even_odds(odds)
    upset = RoundOdds(odds.boards, 0.7 * odds.scores + 0.3 * even, odds.totals)
    pilot = _draw(
        scenario, pasts, upset, upset.scores, matches[:0], _PILOT_RUNS, seed, threads
    ).estimate
    undecided = (even > 0).sum(axis=1) > 1
    stakes = (pilot.p_win + _MEDAL_WORTH * pilot.p_medal)[scenario.pairs].sum(axis=1) * undecided
    key = np.argsort(-stakes, kind="stable")[: min(KEY_MATCHES, int(undecided.sum()))]
    # Unlikely scores of the key matches are oversampled, so that a blunder still finds runs.
    flattening = np.zeros((len(matches), 1))
    flattening[key, 0] = np.clip(0.02 + 0.6 * stakes[key], None, 0.35)
    drawn_from = (1 - flattening) * odds.scores + flattening * even
    return _draw(scenario, pasts, odds, drawn_from, key, runs, seed, threads, progress)


def _even_odds(odds: RoundOdds) -> Floats:
    """Equal odds for each score that the finished boards still allow."""
    possible = (add_boards((odds.boards > 0).astype(float)) > 0) & (odds.scores > 0)
    possible |= odds.scores == 1
    even: Floats = possible / possible.sum(axis=1, keepdims=True)
    return even


def _draw(
    scenario: Scenario,
    pasts: Sequence[tuple[float, Scenario]],
    odds: RoundOdds,
    drawn_from: Floats,
    key: Ints,
    runs: int,
    seed: int,
    threads: int,
    progress: Callable[[int], None] = lambda _: None,
) -> Simulation:
    rules, teams = scenario.tournament.rules, len(scenario.line_ups)
    runner = format_of(scenario.tournament).runner
    work = [
        (play_runs, share[at : at + _CHUNK])
        for past, share in _shares(pasts, runs)
        for play_runs in [runner(past, odds, drawn_from)]
        for at in range(0, len(share), _CHUNK)
    ]

    def play(job: int) -> Outputs:
        play_runs, numbers = work[job]
        out = _blank(len(numbers), len(scenario.pairs), teams, rules.rounds)
        play_runs(seed, numbers.start, out)
        kept = max(MEDALS, out.shared.max())
        return out._replace(scores=out.scores[:, key], order=out.order[:, :kept].copy())

    total = _blank(0, 0, teams, rules.rounds)
    chunks = []
    pool = ThreadPoolExecutor(threads)
    try:
        for chunk in (pool.map if threads > 1 else map)(play, range(len(work))):
            for name in ("path", "ranks", "opponents"):
                getattr(total, name)[:] += getattr(chunk, name)
            chunks.append(chunk._replace(path=None, ranks=None, opponents=None))
            progress(len(chunk.weight))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    kept = _joined(chunks, key, odds.scores[key])
    estimate = kept.estimate(teams)
    if estimate is None:
        raise InputError("no simulated run meets the pins: they conflict, or need more --runs")
    weight = kept.weights.sum()
    tallies = (tally / weight for tally in (total.path, total.ranks, total.opponents))
    return Simulation(scenario, odds, kept, estimate, *tallies)


def _shares(pasts: Sequence[tuple[float, Scenario]], runs: int) -> Iterator[tuple[Scenario, range]]:
    """The runs that start from each past, as many as its probability earns it."""
    ends = np.cumsum([0, *(p for p, _ in pasts)])
    bounds = np.rint(runs * ends / ends[-1]).astype(int).tolist()
    for (_, past), (first, end) in zip(pasts, pairwise(bounds), strict=True):
        if first < end:
            yield past, range(first, end)


def _blank(runs: int, matches: int, teams: int, rounds: int) -> Outputs:
    return Outputs(
        weight=np.zeros(runs),
        scores=np.zeros((runs, matches), np.uint8),
        order=np.zeros((runs, teams), np.uint16),
        shared=np.zeros(runs, np.uint16),
        path=np.zeros((rounds, teams, 2 * rounds + 1)),
        ranks=np.zeros((teams, teams)),
        opponents=np.zeros((teams, teams)),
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
        scores=np.ascontiguousarray(np.concatenate([chunk.scores for chunk in chunks])),
        leaders=np.concatenate(leaders),
        shared=np.concatenate([chunk.shared for chunk in chunks]),
    )
