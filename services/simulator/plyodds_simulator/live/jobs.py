"""The simulator's slow work, each piece from plain inputs to messages, fit to run on a thread."""

from dataclasses import dataclass

from plyodds_common.messages import (
    Focus,
    Forecast,
    JointOutcomes,
    Projection,
    Stamp,
)
from plyodds_common.ratings.model import RatingsModel
from plyodds_common.settings import Settings
from plyodds_common.tournament.model import Match, Player, RoundSheet, Rules, Team, Tournament
from plyodds_common.tournament.stages import Stage
from plyodds_simulator.live.title_race import RunInputs
from plyodds_simulator.live.watched_bets import WatchedBets
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.contract_joint import joint_outcomes
from plyodds_simulator.monte_carlo.projection import leverages, projection_of, team_odds
from plyodds_simulator.monte_carlo.simulate import Simulation, simulate


@dataclass(frozen=True)
class FreshRun:
    """A new simulation, and the messages that are made from it."""

    simulation: Simulation
    projection: Projection
    focus: Focus
    bets: WatchedBets | None
    joint: JointOutcomes | None


def warm_up(model: RatingsModel, rules: Rules) -> None:
    """Compile the hot loops that such rules need, or load them, by playing a toy event."""
    squad = (Player(name="", rating=2400),) * rules.boards
    teams = tuple(Team(name=str(number), number=number, squad=squad) for number in range(1, 7))
    if rules.has_teams:
        drawn = (
            Match(table=n, white=f"{n}", black=f"{n + 3}", white_gp=2, black_gp=2)
            for n in (1, 2, 3)
        )
        toy = Tournament(Rules(rounds=3), teams, (RoundSheet(matches=tuple(drawn)),))
    else:
        stages = (Stage(kind=rules.plan[0].kind),)
        toy = Tournament(Rules(format="round-robin", rounds=3, stages=stages), teams, ())
    simulate(Scenario.of(toy, model), runs=1)


def fresh_run(inputs: RunInputs, model: RatingsModel, settings: Settings) -> FreshRun:
    scenario = Scenario.of(inputs.tournament, model)
    simulation = simulate(
        scenario, settings.runs, settings.seed, prices=inputs.prices, bets=inputs.bets
    )
    focus = Focus(**inputs.stamp, boards=tuple(leverages(simulation)[: settings.focus_boards]))
    bets = WatchedBets(simulation) if inputs.bets else None
    valued = simulation.payouts.bets
    joint = joint_outcomes(simulation, bets.swings, inputs.stamp) if bets and valued else None
    return FreshRun(simulation, projection_of(simulation, inputs.stamp), focus, bets, joint)


def earlier_forecast(
    tournament: Tournament, stamp: Stamp, model: RatingsModel, runs: int, seed: int
) -> Forecast:
    """The forecast as it stood when `tournament` was all that was known."""
    scenario = Scenario.of(tournament, model)
    estimate = simulate(scenario, runs, seed).estimate
    return Forecast(
        **stamp,
        state=str(scenario.state),
        backfill=True,
        runs=runs,
        effective_runs=estimate.effective_runs,
        teams=team_odds(tournament, estimate),
    )
