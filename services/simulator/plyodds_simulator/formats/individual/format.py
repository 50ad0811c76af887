"""Events for individuals as a format, whatever their stages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import RoundSheet, Rules, Tournament
from plyodds_simulator.formats.individual.knock_out import KnockOut
from plyodds_simulator.formats.individual.progress import points_step, progress_of
from plyodds_simulator.formats.individual.runner import Runner
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.swiss import table as swiss
from plyodds_simulator.formats.swiss.history import finished_rounds, results_of
from plyodds_simulator.formats.tiebreaks.ranker import Ranker

if TYPE_CHECKING:
    from plyodds_simulator.formats.base import PlayRuns
    from plyodds_simulator.model.scenario import RoundOdds, Scenario


class Individuals:
    """The format that follows `Rules.plan`. Points are those of the stages for all."""

    def __init__(self, rules: Rules) -> None:
        self.points_step = points_step(rules)

    def most_points(self, tournament: Tournament) -> int:
        progress = progress_of(tournament)
        most = progress.swiss_rounds + sum(
            played.length * played.entry.ties.win for played in progress.for_all
        )
        return round(most / self.points_step)

    def last_round(self, tournament: Tournament) -> int:
        return progress_of(tournament).last_round

    def pair(self, tournament: Tournament) -> RoundSheet:
        progress = progress_of(tournament)
        if tournament.completed < progress.swiss_rounds:
            return swiss.pair(tournament)
        found = progress.stage_at(tournament.completed)
        return found[0].pairings(found[1]) if found else RoundSheet()

    def score(self, tournament: Tournament, points: Floats) -> None:
        progress, index = progress_of(tournament), team_index(tournament)
        if progress.swiss_rounds:
            swiss.score(tournament, points)
        for played in progress.for_all:
            own = points[played.entry.first :][: len(played.entry.sheets)]
            if isinstance(played, KnockOut):
                own[:] = played.so_far(len(own)).lasted > np.arange(len(own))[:, None]
                continue
            for gained, matches in zip(own, played.rounds, strict=False):
                for match in matches:
                    gained[index[match.white]] += match.white_gp or 0
                    gained[index[match.black]] += match.black_gp or 0

    def rank(self, tournament: Tournament) -> tuple[Any, Sequence[Any]]:
        real = progress_of(tournament).real
        points = real.points[0] * self.points_step
        sonneborn, opponents = real.table.against_opponents()
        if tournament.rules.is_swiss:
            rules, results = tournament.rules, results_of(tournament, finished_rounds(tournament))
            year = rules.plan[0].tiebreak_edition or rules.year
            ranker = Ranker(("sonneborn-berger", "buchholz"), (), swiss=True, year=year)
            sonneborn, opponents = ranker.values(results).values()
        return -real.ranking.place[0], [points, sonneborn, points, opponents]

    def runner(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> PlayRuns:
        return Runner(scenario, odds, drawn_from).play
