"""How the matches and games of the current round bear on the value of each bet."""

from collections.abc import Iterator

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_simulator.model.scenario import RoundOdds, Scenario
from plyodds_simulator.monte_carlo.simulate import Simulation

_FEWEST_RUNS = 30  # to say anything about one ending of a match
_NOISE = 3  # standard errors, below which another team's match is taken to have no effect


def endings(odds: RoundOdds) -> Floats:
    """[match, score, ending]: 1 where the score is a loss, a draw or a win for the white side."""
    return np.eye(3)[odds.leads + 1]


def match_effects(simulation: Simulation) -> dict[int, Floats]:
    """By undecided match that can matter: how far each ending moves each bet [ending, bet]."""
    scenario, payouts = simulation.scenario, simulation.payouts
    shares = (simulation.runs.weights / simulation.runs.weights.sum()).astype(np.float32)
    p, _ = payouts.value(simulation.runs.weights)
    named = [set(bet.names[:2]) for bet in payouts.bets]
    effects, ending_of = {}, endings(simulation.odds).astype(np.float32)
    for at, match in enumerate(scenario.current.matches):
        own = np.array([not names.isdisjoint((match.white, match.black)) for names in named])
        if match.finished or not (own.any() or at in simulation.runs.key_matches):
            continue
        weights = ending_of[at, payouts.scores[:, at]] * shares[:, None]
        total = np.maximum(weights.sum(axis=0), 1e-12)[:, None]
        runs = total**2 / np.maximum((weights**2).sum(axis=0), 1e-24)[:, None]
        effect = (payouts.paid @ weights).T / total - p
        clear = effect**2 * runs > _NOISE**2 * p * (1 - p)
        seen = np.count_nonzero(weights, axis=0)[:, None] >= _FEWEST_RUNS
        # An ending that the runs hardly saw may do to a team's own bets all that it could.
        upset = np.where(p < 0.5, 1 - p, -p) * own * np.sqrt(4 * p * (1 - p))
        effects[at] = np.where(seen, effect * (own | clear), upset)
    return effects


def game_effects(
    scenario: Scenario, odds: RoundOdds, effects: dict[int, Floats]
) -> Iterator[tuple[str, Floats, Floats]]:
    """Each undecided game, its odds, and its results' effects [result, bet], from White's win."""
    ending_of = endings(odds)
    for at, effect in effects.items():
        for game in scenario.open_games(odds, at):
            given = game.scores @ ending_of[at] @ effect
            yield game.game, game.odds, given - game.odds @ given
