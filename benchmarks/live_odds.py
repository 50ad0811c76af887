"""Are re-weighted title odds right? Replays a round, and checks them against fresh simulations.

Fresh runs happen when the simulator would want them, but are handed over only after a delay of
event time, as if they were slow. Checkpoints fall at even times, and after the biggest swings.

Usage: python -m benchmarks.live_odds EVENT ROUND [TABLES]
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from plyodds_common.messages import Price, Round, topics
from plyodds_common.ratings.model import shipped_ratings
from plyodds_common.settings import load_settings, usable_cores
from plyodds_dashboard.journal.writer import read_journal
from plyodds_simulator.live.title_race import RerunUrgency, RunInputs, TitleRace
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import Simulation, simulate

MODEL = shipped_ratings().model
RUN_TAKES = timedelta(seconds=60)
EVERY = timedelta(minutes=5)
BIG_SWING = 0.04
FRESH_RUNS = 100_000
TEAMS = 10


def recorded(event: Path, number: int, tables: int) -> list[Round | Price]:
    with tempfile.TemporaryDirectory() as folder:
        options = f"--round {number} --tables {tables} --speed max --no-serve".split()
        command = [sys.executable, "-m", "plyodds", "replay", event, *options, "--data", folder]
        subprocess.run(list(map(str, command)), check=True, stdout=sys.stderr)
        prices = map(Price.model_validate, read_journal(Path(folder), topics.PRICES))
        rounds = map(Round.model_validate, read_journal(Path(folder), topics.ROUNDS))
        messages: list[Round | Price] = [*prices, *rounds]
    return sorted(messages, key=lambda message: (message.event_time, message.revision))


def drawn(inputs: RunInputs, runs: int, seed: int) -> Simulation:
    scenario = Scenario.of(inputs.tournament, MODEL)
    return simulate(scenario, runs, seed, usable_cores(), inputs.prices)


def checkpoints(messages: list[Round | Price]) -> Iterator[TitleRace]:
    settings = load_settings()
    race = TitleRace(messages[0].stamp(), timedelta(seconds=settings.rerun_seconds))
    in_flight: tuple[datetime, RunInputs] | None = None
    due, last, seed = messages[0].event_time, None, 0
    for message in messages:
        now = message.event_time
        if in_flight and now >= in_flight[0]:
            # A new seed each time, or every checkpoint would share one sampling error.
            simulation = drawn(in_flight[1], settings.runs, seed := seed + 1)
            race.adopt(in_flight[1], simulation.scenario, simulation.runs)
            in_flight = None
        race.on_price(message) if isinstance(message, Price) else race.on_round(message)
        if race.urgency and (in_flight is None or race.urgency == RerunUrgency.ESSENTIAL):
            in_flight = (now + RUN_TAKES, race.inputs())
        if (estimate := race.estimate) is not None:
            swing = last is not None and np.abs(estimate.p_win - last).max() > BIG_SWING
            last = estimate.p_win
            if swing or now >= due:
                due = due if swing else now + EVERY
                yield race


def main(event: Path, number: int, tables: int) -> None:
    errors, distances, gaps = [], [], []
    for count, race in enumerate(checkpoints(recorded(event, number, tables))):
        assert race.estimate
        live, fresh = race.estimate, drawn(race.inputs(), FRESH_RUNS, 10**6 + count).estimate
        top = np.argsort(-fresh.p_win)[:TEAMS]
        errors.append(live.p_win_se[top])
        gaps.append(np.abs(live.p_win - fresh.p_win)[top])
        distances.append(gaps[-1] / np.maximum(np.hypot(live.p_win_se, fresh.p_win_se)[top], 1e-12))
    good = (np.array(errors) <= 0.01) & (np.array(distances) <= 3)
    print(f"{len(good)} checkpoints, top {TEAMS} teams")
    print(f"largest published error: {100 * np.max(errors):.2f} points")
    print(f"largest gap from a fresh simulation: {100 * np.max(gaps):.2f} points")
    print(f"root mean square gap: {np.sqrt(np.mean(np.square(distances))):.2f} combined errors")
    print(f"error at most 1 point and gap within 3 errors: {good.mean():.2%} of team checkpoints")
    print(f"checkpoints at which that holds for all {TEAMS} at once: {good.all(axis=1).mean():.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) > 3 else 12)
