"""`plyodds backtest tournament`: forecasts from before each round, beside what happened."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from plyodds_common.chess.names import fold
from plyodds_common.errors import InputError
from plyodds_common.ratings.model import FittedRatings, fingerprint
from plyodds_ingest.event.loader import Event
from plyodds_ingest.tables.reader import read_table
from plyodds_simulator.formats.registry import format_of
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.projection import team_projections
from plyodds_simulator.monte_carlo.simulate import simulate

_TOP_SEEDS = 20

# By event and round: each forecaster's odds by team.
Peers = dict[tuple[str, int], dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Checkpoint:
    """How good the forecast from after one round turned out to be."""

    event: str
    after_round: int
    winner: str
    p_winner: float
    mae: float  # of mean final match points, over all teams
    bias: float  # forecast minus real
    mae_top20: float
    bias_top20: float
    coverage: float  # the share of teams that ended inside their 10% to 90% band
    band_mass: float  # what the bands claimed: over 80%, as points come in steps
    peers: str


def read_peers(path: Path) -> Peers:
    peers: Peers = defaultdict(lambda: defaultdict(dict))
    for row in read_table(path, ["forecaster", "event", "after_round", "team", "p_win"]):
        moment = (fold(row.required_text("event")), row.required_whole("after_round"))
        if (p_win := row.number("p_win")) is not None:
            peers[moment][row.required_text("forecaster")][fold(row.required_text("team"))] = p_win
    return peers


def backtest(
    event: Event, fitted: FittedRatings, peers: Peers, runs: int, seed: int, threads: int
) -> Iterator[Checkpoint]:
    tournament = event.required_tournament()
    if tournament.completed < tournament.rules.rounds:
        raise InputError(f"{event.path} is not over, so there is nothing to score against")
    model = fitted.held_out.get(fingerprint(tournament), fitted.model)
    final = standings(tournament)
    points = {row.team: row.mp for row in final}
    real, winner = np.array([points[team.name] for team in tournament.teams]), final[0].team
    for after in range(tournament.rules.rounds):
        scenario = Scenario.of(tournament.after_round(after), model)
        simulation = simulate(scenario, runs, seed, threads)
        teams = team_projections(simulation)
        errors = np.array([team.mean_mp for team in teams]) - real
        low, high = np.transpose([(team.path[-1].low, team.path[-1].high) for team in teams])
        totals = np.arange(len(teams[0].p_mp))[:, None] * format_of(tournament).points_step
        in_band = (low <= totals) & (totals <= high)
        yield Checkpoint(
            event=event.name,
            after_round=after,
            winner=winner,
            p_winner=float(simulation.estimate.p_win[scenario.names.index(winner)]),
            mae=float(np.abs(errors).mean()),
            bias=float(errors.mean()),
            mae_top20=float(np.abs(errors[:_TOP_SEEDS]).mean()),
            bias_top20=float(errors[:_TOP_SEEDS].mean()),
            coverage=float(((low <= real) & (real <= high)).mean()),
            band_mass=float((in_band.T * [team.p_mp for team in teams]).sum(axis=1).mean()),
            peers="; ".join(
                f"{name} {odds[fold(winner)]:.3f}" if fold(winner) in odds else f"{name} unlisted"
                for name, odds in peers.get((fold(event.name), after), {}).items()
            ),
        )
