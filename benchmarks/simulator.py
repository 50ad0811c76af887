"""The simulator's speed and memory, beside the plain Python oracle and a loop of bare dice.

Usage: python -m benchmarks.simulator EVENT
"""

import random
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numba
import numpy as np

from benchmarks.peak_memory import measure
from plyodds_common.ratings.model import shipped_ratings
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.model.match_odds import SCORES, add_boards, board_odds
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import simulate

RUNS = 50_000
ORACLE_RUNS = 5
REPEATS = 3


def roll_dice(thresholds: Any, rounds: int, runs: int) -> int:
    """Draw a score for every match, with no pairing, form or ranking."""
    teams, total, state = len(thresholds), 0, np.uint64(1)
    for _ in range(runs):
        for played in range(rounds):
            for white in range(teams // 2):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                chance = np.int64(state >> np.uint64(11)) * 2.0**-53
                for lower in range(SCORES - 1):
                    total += chance >= thresholds[white, teams - 1 - white - played, lower]
    return total


def best_seconds(work: Callable[[], object], clock: Callable[[], float]) -> float:
    times = []
    for _ in range(REPEATS):
        began = clock()
        work()
        times.append(clock() - began)
    return min(times)


def main(path: Path) -> None:
    tournament = load_event(path).required_tournament().after_round(0)
    scenario, rounds = Scenario.of(tournament, shipped_ratings().model), tournament.rules.rounds
    line_ups = np.broadcast_arrays(scenario.line_ups[:, None], scenario.line_ups)
    table = add_boards(board_odds(scenario.model, *line_ups))
    oracle, dice, odds = import_module("tests.support.oracle"), random.Random(0), table.tolist()
    rolling, thresholds = numba.njit(roll_dice), table.cumsum(axis=2).astype("f4")

    def by_the_oracle() -> None:
        for _ in range(ORACLE_RUNS):
            teams = oracle.teams_after(tournament, 0)
            oracle.play_out(teams, rounds, lambda w, b: odds[w.number - 1][b.number - 1], dice)

    ours = RUNS / best_seconds(lambda: simulate(scenario, RUNS), time.process_time)
    plain = ORACLE_RUNS / best_seconds(by_the_oracle, time.process_time)
    bare = RUNS / best_seconds(lambda: rolling(thresholds, rounds, RUNS), time.process_time)
    print(f"{len(tournament.teams)} teams, {rounds} rounds; tournaments per CPU second:")
    print(f"  compiled   {ours:9,.0f}")
    print(f"  oracle     {plain:9,.1f}  (we are {ours / plain:,.0f} times as fast)")
    print(f"  bare dice  {bare:9,.0f}  (we take {bare / ours:.1f} times as long)")

    one = best_seconds(lambda: simulate(scenario, RUNS), time.perf_counter)
    two = best_seconds(lambda: simulate(scenario, RUNS, threads=2), time.perf_counter)
    same = np.array_equal(simulate(scenario, RUNS).path, simulate(scenario, RUNS, threads=2).path)
    print(f"two threads: {one / two:.2f} times as fast, same answer: {same}")

    runs, times = simulate(scenario, RUNS, prices={}).runs, []
    for turn in range(2000):
        began = time.perf_counter()
        key, moved = turn % len(runs.key_matches), runs.odds.copy()
        moved[key] = scenario.match_odds(runs.key_matches[key], {})
        runs.estimate(len(tournament.teams), moved)
        times.append(1000 * (time.perf_counter() - began))
    print(
        "re-weighting: median {:.2f} ms, 99th percentile {:.2f} ms".format(
            *np.percentile(times, [50, 99])
        )
    )

    for count in (RUNS, 10 * RUNS):
        command = [sys.executable, "-m", "plyodds", "simulate", str(path), "--after-round", "0"]
        _, seconds, megabytes = measure([*command, "--runs", str(count)], subprocess.DEVNULL)
        print(f"plyodds simulate --runs {count}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
