"""The speed and memory of runs for individuals, on synthetic fields of the real sizes.

Usage: python -m benchmarks.individuals
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.peak_memory import measure
from benchmarks.simulator import best_seconds
from plyodds_common.ratings.model import shipped_ratings
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import simulate

# Each preset's players, their lowest rating, and the runs to time.
FIELDS = {
    "grand-swiss": (116, 2450, 20_000),
    "world-cup": (206, 2200, 20_000),
    "world-blitz": (180, 2200, 6000),
    "candidates": (8, 2690, 50_000),
}
TOP_RATING = 2830


def write_field(path: Path, players: int, lowest: int) -> None:
    ratings = np.linspace(TOP_RATING, lowest, players).astype(int)
    rows = (f"Player {number},{rating},1995\n" for number, rating in enumerate(ratings, start=1))
    path.write_text("name,rating,birth_year\n" + "".join(rows))


def report(path: Path, preset: str, runs: int) -> None:
    tournament = load_event(path, preset=preset).required_tournament()
    scenario = Scenario.of(tournament, shipped_ratings().model)
    simulate(scenario, 1)  # which may have to be compiled
    rate = runs / best_seconds(partial(simulate, scenario, runs), time.process_time)
    command = [sys.executable, "-m", "plyodds", "simulate", str(path), "--preset", preset]
    code, seconds, megabytes = measure(command, subprocess.DEVNULL)
    if code:
        sys.exit(code)
    print(
        f"{preset}, {len(tournament.teams)} players: {rate:,.0f} per CPU second; "
        f"plyodds simulate takes {seconds:.1f} s and {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for name, (size, bottom, count) in FIELDS.items():
            write_field(field := Path(folder, f"{name}.csv"), size, bottom)
            report(field, name, count)
