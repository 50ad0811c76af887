"""Playing out a round robin or a match. Pairings do not depend on results, so arrays suffice."""

from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.olympiad.kernel import Outputs
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.schedule import rest_of_schedule
from plyodds_simulator.model.match_odds import Ints
from plyodds_simulator.model.scenario import RoundOdds, Scenario

_KEY_STEP = 2**13  # more than any tie-break's value


class Crosstable:
    """Results so far in many runs at once. Points are in halves."""

    def __init__(self, tournament: Tournament, runs: int) -> None:
        self._rules, self._index = tournament.rules, team_index(tournament)
        players = len(self._index)
        self.against = np.zeros((runs, players, players), np.int16)
        self.points, self.wins, self.black_wins = np.zeros((3, runs, players), np.int64)
        for sheet in tournament.rounds[: tournament.completed]:
            for match in sheet.matches:
                halves = (int(2 * (gp or 0)) for gp in (match.white_gp, match.black_gp))
                self.add(self._index[match.white], self._index[match.black], *halves)

    def add(self, white: int, black: int, white_halves: Any, black_halves: Any) -> None:
        for player, rival, halves in ((white, black, white_halves), (black, white, black_halves)):
            self.against[:, player, rival] += halves
            self.points[:, player] += halves
            self.wins[:, player] += halves == 2
        self.black_wins[:, black] += black_halves == 2

    def sonneborn(self) -> Ints:
        """In quarter points."""
        products: Ints = np.einsum("rab,rb->ra", self.against, self.points)
        return products

    def rank_keys(self, playoff_luck: Floats | None) -> Ints:
        """Higher is better. A play-off is among those tied for first at its place in the list."""
        keys = self.points
        for tiebreak in dict.fromkeys(self._rules.tiebreaks):
            if tiebreak == "playoff":
                keys = 2 * keys + self._playoff_winner(keys, playoff_luck)
            elif tiebreak == "direct-encounter":
                level = keys[:, :, None] == keys[:, None, :]
                keys = keys * _KEY_STEP + (self.against * level).sum(axis=2)
            elif tiebreak == "sonneborn-berger":
                keys = keys * _KEY_STEP + self.sonneborn()
            else:
                keys = keys * _KEY_STEP + (self.wins if tiebreak == "wins" else self.black_wins)
        return keys

    def _playoff_winner(self, keys: Ints, luck: Floats | None) -> Ints:
        tied = keys == keys.max(axis=1, keepdims=True)
        players = np.arange(keys.shape[1])
        if self._rules.playoff_winner:
            won: Ints = tied & (players == self._index[self._rules.playoff_winner])
        elif luck is None:
            won = np.zeros_like(keys)
        else:
            won = players == np.where(tied, luck, -np.inf).argmax(axis=1)[:, None]
        return won


class FixedRuns:
    def __init__(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> None:
        self._scenario, self._odds, self._drawn_from = scenario, odds, drawn_from
        tournament = scenario.tournament
        later = rest_of_schedule(tournament)
        self._later = later if tournament.completed < len(tournament.rounds) else later[1:]

    def play(self, seed: int, first_run: int, out: Outputs) -> None:
        scenario, tournament = self._scenario, self._scenario.tournament
        runs, players = out.order.shape
        done, last = tournament.completed, tournament.rules.rounds
        table = Crosstable(tournament, runs)
        sheets = [scenario.current, *self._later] if done < last else []
        out.weight[:] = 1
        points_after = []
        for played, sheet in enumerate(sheets, start=done):
            dice = np.random.default_rng([seed, first_run, played])
            if played == done:
                self._play_current(table, dice, out)
            else:
                self._play_later(table, sheet, played + 1, dice, out.weight)
            points_after.append(table.points.copy())
        dice = np.random.default_rng([seed, first_run, last])
        # Gumbel noise on the Elo scale: of any who tie, each wins as its rating says.
        luck = scenario.line_ups[:, 0] * np.log(10) / 400 + dice.gumbel(size=(runs, players))
        out.order[:] = np.lexsort((dice.random((runs, players)), -table.rank_keys(luck)))
        out.shared[:] = (table.points == table.points.max(axis=1, keepdims=True)).sum(axis=1)
        everyone, weight = np.arange(players), out.weight[:, None]
        np.add.at(out.ranks, (out.order, everyone), weight)
        for played, points in enumerate(points_after, start=done):
            np.add.at(out.path[played], (everyone, points), weight)

    def _play_current(self, table: Crosstable, dice: np.random.Generator, out: Outputs) -> None:
        for match, (white, black) in enumerate(self._scenario.pairs):
            scores = _draw(self._drawn_from[match], dice, len(out.weight))
            out.scores[:, match] = scores
            out.weight[:] *= self._odds.scores[match, scores] / self._drawn_from[match, scores]
            table.add(white, black, scores, self._odds.totals[match] - scores)

    def _play_later(
        self, table: Crosstable, sheet: RoundSheet, number: int, dice: Any, weight: Floats
    ) -> None:
        scenario = self._scenario
        rules, index = scenario.tournament.rules, team_index(scenario.tournament)
        for match in sheet.matches:
            white, black = index[match.white], index[match.black]
            odds = scenario.model.games.wdl(*scenario.line_ups[[white, black], 0])[::-1]
            scores = _draw(odds, dice, len(weight))
            for name, halves in ((match.white, scores), (match.black, 2 - scores)):
                if (number, name) in scenario.pins.scores:
                    weight *= np.isin(halves, list(scenario.pins.scores[number, name]))
            # A match stops once it is decided.
            goes_on = table.points.max(axis=1) <= rules.rounds if rules.format == "match" else 1
            table.add(white, black, scores * goes_on, (2 - scores) * goes_on)


def _draw(odds: Floats, dice: np.random.Generator, runs: int) -> Ints:
    cumulative = odds.cumsum()
    return np.searchsorted(cumulative / cumulative[-1], dice.random(runs), side="right")
