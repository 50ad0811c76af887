"""Round robins and matches. Pairings do not depend on results, so arrays play the runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Match, RoundSheet, Tournament
from plyodds_simulator.formats.fixed.crosstable import Crosstable
from plyodds_simulator.formats.fixed.schedule import unlisted_games, whole_schedule
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.model.match_odds import Ints

if TYPE_CHECKING:
    from plyodds_simulator.formats.base import PlayRuns
    from plyodds_simulator.model.scenario import RoundOdds, Scenario


class FixedSchedule:
    """The format of individuals whose games are all known in advance."""

    points_step = 0.5

    def pair(self, tournament: Tournament) -> RoundSheet:
        return RoundSheet(matches=tuple(unlisted_games(tournament)[tournament.completed]))

    def score(self, tournament: Tournament, points: Floats) -> None:
        index = team_index(tournament)
        for gained, games in zip(points, whole_schedule(tournament), strict=False):
            for game in games:
                gained[index[game.white]] += game.white_gp or 0
                gained[index[game.black]] += game.black_gp or 0

    def rank(self, tournament: Tournament) -> tuple[Any, Sequence[Any]]:
        table = Crosstable(tournament, runs=1)
        for matches in whole_schedule(tournament)[: tournament.last_finished]:
            table.add_finished(matches)
        points, games = table.points[0] / 2, (table.against[0] + table.against[0].T) / 2
        return table.rank_keys(None)[0], [points, table.sonneborn()[0] / 4, points, games @ points]

    def runner(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> PlayRuns:
        return _Runner(scenario, odds, drawn_from).play


class _Runner:
    def __init__(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> None:
        self._scenario, self._odds, self._drawn_from = scenario, odds, drawn_from
        self._rounds = whole_schedule(scenario.tournament)
        if current := {(match.white, match.black) for match in scenario.current.matches}:
            others = self._rounds[scenario.tournament.completed]  # such as a game that it lacks
            others[:] = [match for match in others if (match.white, match.black) not in current]

    def play(self, seed: int, first_run: int, out: Outputs) -> None:
        scenario, tournament = self._scenario, self._scenario.tournament
        runs, players = out.order.shape
        done, last = tournament.completed, tournament.rules.rounds
        table = Crosstable(tournament, runs)
        out.weight[:] = 1
        points_after = {}
        for played, matches in enumerate(self._rounds):
            dice = np.random.default_rng([seed, first_run, played])
            if played == done:
                self._play_current(table, dice, out)
            table.add_finished(matches)
            self._play_by_ratings(table, matches, played + 1, dice, out.weight)
            if played >= min(done, last - 1):  # games may be owed after the last round
                points_after[played] = table.points.copy()
        dice = np.random.default_rng([seed, first_run, last])
        # Gumbel noise on the Elo scale: of any who tie, each wins as its rating says.
        luck = scenario.line_ups[:, 0] * np.log(10) / 400 + dice.gumbel(size=(runs, players))
        out.order[:] = np.lexsort((dice.random((runs, players)), -table.rank_keys(luck)))
        out.shared[:] = (table.points == table.points.max(axis=1, keepdims=True)).sum(axis=1)
        everyone, weight = np.arange(players), out.weight[:, None]
        np.add.at(out.ranks, (out.order, everyone), weight)
        for played, points in points_after.items():
            np.add.at(out.path[played], (everyone, points), weight)

    def _play_current(self, table: Crosstable, dice: np.random.Generator, out: Outputs) -> None:
        for match, (white, black) in enumerate(self._scenario.pairs):
            scores = _draw(self._drawn_from[match], dice, len(out.weight))
            out.scores[:, match] = scores
            out.weight[:] *= self._odds.scores[match, scores] / self._drawn_from[match, scores]
            forfeit = self._scenario.current.matches[match].forfeit
            table.add(white, black, scores, self._odds.totals[match] - scores, forfeit)

    def _play_by_ratings(
        self, table: Crosstable, matches: Sequence[Match], number: int, dice: Any, weight: Floats
    ) -> None:
        scenario = self._scenario
        rules, index = scenario.tournament.rules, team_index(scenario.tournament)
        for match in (each for each in matches if not each.finished):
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
