"""The Olympiad as a format, whose runs are handed to the compiled loop."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import RoundSheet, Tournament
from plyodds_simulator.formats.olympiad import kernel
from plyodds_simulator.formats.olympiad.pairing import pair_next_round
from plyodds_simulator.formats.olympiad.state import BYE_POINTS, swiss_after, team_index
from plyodds_simulator.formats.olympiad.tiebreaks import compute_tiebreaks
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.model.match_odds import SCORES, add_boards, blurred, board_odds

if TYPE_CHECKING:
    from plyodds_simulator.formats.base import PlayRuns
    from plyodds_simulator.model.scenario import RoundOdds, Scenario

_GONE_AFTER = 2  # rounds missed in a row
_STEPS = 2**kernel.NORMAL_BITS
_NORMALS = np.array([NormalDist().inv_cdf((step + 0.5) / _STEPS) for step in range(_STEPS)], "f4")


def expected_teams(tournament: Tournament) -> set[str]:
    """Those who will be paired from now on: all but the ones that seem to have left."""
    recent = [sheet for sheet in tournament.rounds if sheet.matches][-_GONE_AFTER:]
    if len(recent) < _GONE_AFTER:
        return {team.name for team in tournament.teams} - tournament.withdrawn
    return set.union(*(sheet.present for sheet in recent)) - tournament.withdrawn


class Olympiad:
    """The format of a Swiss for teams of four, scored in match points."""

    points_step: float = 1

    def most_points(self, tournament: Tournament) -> int:
        return 2 * tournament.rules.rounds

    def last_round(self, tournament: Tournament) -> int:
        return tournament.rules.rounds

    def pair(self, tournament: Tournament) -> RoundSheet:
        done = tournament.completed
        unpaired = {team for sheet in tournament.rounds[done:][:1] for team in sheet.unpaired}
        return pair_next_round(tournament, done, expected_teams(tournament) - unpaired)

    def score(self, tournament: Tournament, points: Floats) -> None:
        index = team_index(tournament)
        for gained, sheet in zip(points, tournament.rounds, strict=True):
            for match in sheet.matches:
                white, black = match.white_gp or 0, match.black_gp or 0
                for team, own, other in ((match.white, white, black), (match.black, black, white)):
                    gained[index[team]] = (own > other) + (own >= other and own > 0)
            gained[[index[team] for team in sheet.byes]] = BYE_POINTS

    def rank(self, tournament: Tournament) -> tuple[Any, Sequence[Any]]:
        s = swiss_after(tournament, tournament.completed)[0]
        compute_tiebreaks(s)
        columns = [s["points"], s["sonneborn"] / 2, s["game_halves"] / 2, s["opponents_points"]]
        return s["rank_key"][: len(tournament.teams)], columns

    def runner(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> PlayRuns:
        tournament = scenario.tournament
        index = team_index(tournament)
        start = swiss_after(tournament, tournament.completed)
        start["present"][0, [index[team] for team in expected_teams(tournament)]] = 1
        allowed = np.full((tournament.rules.rounds, len(index)), kernel.ANY_SCORE, np.int64)
        for (number, team), halves in scenario.pins.scores.items():
            if not start["present"][0, index[team]]:
                raise InputError(f"{team} cannot be pinned: it has left the event")
            allowed[number - 1, index[team]] = sum(1 << half for half in halves)
        cumulative = drawn_from.cumsum(axis=1)
        form_mean, form_variance = _form_by_result(scenario, odds)
        inputs = kernel.Inputs(
            start=start,
            rounds=tournament.rules.rounds,
            pairs=scenario.pairs,
            byes=np.array([index[team] for team in scenario.current.byes], np.int64),
            totals=odds.totals,
            thresholds=cumulative / cumulative[:, -1:],
            weights=odds.scores / np.maximum(drawn_from, 1e-300),
            form_mean=form_mean.astype("f4"),
            form_sd=np.sqrt(form_variance).astype("f4"),
            normals=_NORMALS,
            score_odds=_score_table(scenario),
            allowed=allowed,
            pinned=(allowed != kernel.ANY_SCORE).any(axis=1),
        )

        def play(seed: int, first_run: int, out: Outputs) -> None:
            paths = np.empty((inputs.rounds, *out.order.shape), np.uint8)
            met_next = np.empty_like(out.order)
            if not kernel.play_out(start.copy(), inputs, seed, first_run, paths, met_next, out):
                raise InputError("a later round cannot be paired without two teams meeting again")

        return play


def _form_by_result(scenario: Scenario, odds: RoundOdds) -> tuple[Floats, Floats]:
    """What would be believed of each team [team, its halves] after the current round."""
    form, pairs = scenario.form, scenario.pairs
    beliefs = [np.repeat(now[:, None], SCORES, axis=1) for now in (form.mean, form.variance)]
    informative = (odds.totals == SCORES - 1) & np.array(
        [not match.forfeit for match in scenario.current.matches], bool
    )
    given = form.given_each_score(pairs[informative], add_boards(scenario.rated[informative]))
    for belief, by_score in zip(beliefs, given, strict=True):
        belief[pairs[informative, 0]] = by_score[:, 0]
        belief[pairs[informative, 1]] = by_score[:, 1, ::-1]
    return beliefs[0], beliefs[1]


def _score_table(scenario: Scenario) -> Floats:
    """The odds [white team, black team, score] of every match that might be paired."""
    line_ups, teams = scenario.line_ups, len(scenario.line_ups)
    table = np.zeros((teams, teams, SCORES), "f4")
    if scenario.tournament.completed + 1 < scenario.tournament.rules.rounds:
        for team, line_up in enumerate(line_ups):
            odds = add_boards(board_odds(scenario.model, line_up[None], line_ups))
            table[team] = blurred(odds, scenario.form.match_variance)
    return table
