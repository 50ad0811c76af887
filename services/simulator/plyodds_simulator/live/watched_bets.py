"""The bets on the market's watchlist, valued on one set of runs while prices move."""

from collections.abc import Mapping

import numpy as np

from plyodds_common.messages import BetOdds, Price
from plyodds_common.ratings.model import Floats
from plyodds_simulator.model.scenario import Scenario
from plyodds_simulator.monte_carlo.contract_effects import endings, game_effects, match_effects
from plyodds_simulator.monte_carlo.simulate import Simulation

_TOLERANCE = 0.005  # how far a value may be from what the latest prices would make it
_DIGITS = 6


class WatchedBets:
    """Their values, and how far prices have moved those since the draw or the last forecast.

    The weights follow the key matches. What the others would do to a value is only estimated,
    to tell when it is no longer good.
    """

    def __init__(self, simulation: Simulation) -> None:
        scenario, odds = simulation.scenario, simulation.odds
        self.asked = {*simulation.payouts.bets, *simulation.refused}
        self._payouts, self._effects = simulation.payouts, match_effects(simulation)
        self._listed = np.array(
            [not (bet.game or bet.is_title) for bet in self._payouts.bets], bool
        )
        self._endings, self._drawn = endings(odds), odds.scores
        self._unfollowed = np.ones(len(odds.scores), bool)
        self._unfollowed[simulation.runs.key_matches] = False
        self._moved = np.zeros((len(odds.scores), len(self._payouts.bets)))  # [match, bet]
        self._published = self._moved.copy()
        # Their games' positions go in each forecast, so that the market can tell if it is behind.
        self.matches = {
            at
            for at, own in self._effects.items()
            if (np.abs(own) * self._listed > _TOLERANCE).any()
        }
        self.swings: dict[str, Floats] = {}  # by game, as is the next
        self._sensitivities: dict[str, Floats] = {}
        for game, own, swing in game_effects(scenario, odds, self._effects):
            self.swings[game] = swing
            decided, gains = own[::2], swing[::2] - swing[1]
            self._sensitivities[game] = np.sqrt(decided @ gains**2 / decided.sum())

    def follow(self, match: int, scenario: Scenario, prices: Mapping[str, Price]) -> None:
        """Take note of the latest prices and results of one of `matches`."""
        change = scenario.match_odds(match, prices) - self._drawn[match]
        self._moved[match] = change @ self._endings[match] @ self._effects[match] * self._listed

    @property
    def outdated(self) -> bool:
        return bool(self._too_far(self._moved).any())

    @property
    def has_news(self) -> bool:
        change = (self._moved - self._published)[~self._unfollowed].sum(axis=0)
        lapsed = self._too_far(self._moved) != self._too_far(self._published)
        return bool((lapsed | (np.abs(change) >= _TOLERANCE)).any())

    def publish(self, weights: Floats, prices: Mapping[str, Price]) -> dict[str, BetOdds]:
        """Those on a game or the title are left out: prices and forecasts give them anyway."""
        self._published = self._moved.copy()
        from_games = self.errors({g: prices[g].error or 0 for g in self.swings if g in prices})
        values, errors = self._payouts.value(weights)
        figures = values, errors.round(_DIGITS), from_games.round(_DIGITS)
        flags = self._too_far(self._moved).tolist()
        rows = zip(self._payouts.bets, self._listed, *figures, flags, strict=True)
        return {
            str(bet): BetOdds(p=p, p_se=se, p_error=error, outdated=outdated)
            for bet, listed, p, se, error, outdated in rows
            if listed
        }

    def errors(self, by_game: Mapping[str, float]) -> Floats:
        """Of each bet's value, if the prices of games in `swings` err so, and independently."""
        variance = np.zeros(len(self._payouts.bets))
        for game, error in by_game.items():
            variance += (error * self._sensitivities[game]) ** 2
        return np.sqrt(variance)

    def _too_far(self, moved: Floats) -> Floats:
        too_far: Floats = np.abs(moved[self._unfollowed].sum(axis=0)) > _TOLERANCE
        return too_far
