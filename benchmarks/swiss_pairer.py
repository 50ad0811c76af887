"""How far the runs' pairer moves a Swiss's title and top-eight odds from the exact pairer's.

Usage: python -m benchmarks.swiss_pairer EVENT [AFTER_ROUND [EVENTS]]

Counting the winners of exactly paired events would take days. So a few are played, and each of
their rounds is paired both ways and forecast from both. Over an event those differences add up,
on average, to the odds with every round exact less the odds that `simulate` gives.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from plyodds_common.ratings.model import Floats, shipped_ratings
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_ingest.event.loader import load_event
from plyodds_simulator.formats.swiss.history import swiss_length
from plyodds_simulator.formats.swiss.table import expected_players, pair_round
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.simulate import simulate

MODEL = shipped_ratings().model
RUNS_A_ROUND, RUNS_AT_THE_START = 1000, 20_000
TOP, SHOWN = 8, 5


@dataclass(frozen=True)
class Compared:
    """One round, paired both ways."""

    same: list[bool]  # by board: whether the runs' pairer has that game, with its colours
    shift: Floats  # [title or top eight, player]: the odds when exact, less those when not


def odds(tournament: Tournament, runs: int, seed: int) -> Floats:
    ranks = simulate(Scenario.of(tournament, MODEL), runs, seed).ranks
    return np.stack([ranks[:, 0], ranks[:, :TOP].sum(axis=1)])


def with_round(tournament: Tournament, sheet: RoundSheet) -> Tournament:
    return replace(tournament, rounds=(*tournament.rounds, sheet))


def with_next_round_played(tournament: Tournament, dice: np.random.Generator) -> Tournament:
    scenario = Scenario.of(tournament, MODEL)
    scores = [dice.choice((0, 0.5, 1), p=each) for each in scenario.round_odds({}).scores]
    matches = tuple(
        match.model_copy(update={"white_gp": score, "black_gp": 1 - score})
        for match, score in zip(scenario.current.matches, scores, strict=True)
    )
    return with_round(tournament, scenario.current.model_copy(update={"matches": matches}))


def exact_event(tournament: Tournament, dice: np.random.Generator) -> Iterator[Compared]:
    """Its rounds after the next, which is exact in `simulate` too."""
    for number in range(tournament.completed + 2, swiss_length(tournament) + 1):
        tournament = with_next_round_played(tournament, dice)
        present, seed = expected_players(tournament), int(dice.integers(2**32))
        exact, quick = (pair_round(tournament, number, present, way) for way in (True, False))
        games = {(match.white, match.black) for match in quick.matches}
        same = [(match.white, match.black) in games for match in exact.matches]
        shift = np.zeros((2, len(tournament.teams)))
        for sign, sheet in () if all(same) else ((1, exact), (-1, quick)):
            shift += sign * odds(with_round(tournament, sheet), RUNS_A_ROUND, seed)
        yield Compared(same, shift)


def main(path: Path, after_round: int = 0, count: int = 100) -> None:
    start = load_event(path).required_tournament().after_round(after_round)
    dice, events = np.random.default_rng(0), []
    for done in range(count):
        print(f"event {done + 1} of {count}", end="\r", file=sys.stderr)
        events.append(list(exact_event(start, dice)))
    boards = [each.same for event in events for each in event]
    print(
        f"{count} events; games as the exact pairer's: {np.concatenate(boards).mean():.1%}, "
        f"and on the top {TOP} boards {np.mean([same[:TOP] for same in boards]):.1%}"
    )
    shifts = 100 * np.array([sum(each.shift for each in event) for event in events])
    means, errors = shifts.mean(axis=0), shifts.std(axis=0, ddof=1) / np.sqrt(count)
    ours = 100 * odds(start, RUNS_AT_THE_START, 0)
    for what, own, mean, error in zip(("title", "top eight"), ours, means, errors, strict=True):
        print(f"{what}: our odds in percent, and what the exact pairer adds")
        favourites = np.argsort(-own)[: 4 * SHOWN]
        for at in favourites[:SHOWN]:
            print(f"  {start.teams[at].name:24} {own[at]:5.1f} {mean[at]:+6.2f} ± {error[at]:.2f}")
        size, noise = (np.sqrt(np.mean(each[favourites] ** 2)) for each in (mean, error))
        print(
            f"  the {len(favourites)} favourites: root mean square {size:.2f}, where chance alone "
            f"would give {noise:.2f}; largest {np.abs(mean[favourites]).max():.2f}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
