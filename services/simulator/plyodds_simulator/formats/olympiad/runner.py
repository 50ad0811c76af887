"""Handing an Olympiad to the compiled loop."""

from statistics import NormalDist

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.olympiad.kernel import (
    ANY_SCORE,
    NORMAL_BITS,
    Inputs,
    Outputs,
    play_out,
)
from plyodds_simulator.formats.olympiad.state import swiss_after, team_index
from plyodds_simulator.formats.schedule import expected_teams
from plyodds_simulator.model.match_odds import SCORES, add_boards, board_odds, tilted
from plyodds_simulator.model.scenario import RoundOdds, Scenario

_NORMALS = np.array(
    [NormalDist().inv_cdf((step + 0.5) / 2**NORMAL_BITS) for step in range(2**NORMAL_BITS)], "f4"
)


class OlympiadRuns:
    def __init__(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> None:
        tournament = scenario.tournament
        index = team_index(tournament)
        start = swiss_after(tournament, tournament.completed)
        start["present"][0, [index[team] for team in expected_teams(tournament)]] = 1
        allowed = np.full((tournament.rules.rounds, len(index)), ANY_SCORE, np.int64)
        for (number, team), halves in scenario.pins.scores.items():
            if not start["present"][0, index[team]]:
                raise InputError(f"{team} cannot be pinned: it has left the event")
            allowed[number - 1, index[team]] = sum(1 << half for half in halves)
        cumulative = drawn_from.cumsum(axis=1)
        form_mean, form_variance = _form_by_result(scenario, odds)
        self._inputs = Inputs(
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
            pinned=(allowed != ANY_SCORE).any(axis=1),
        )

    def play(self, seed: int, first_run: int, out: Outputs) -> None:
        state = self._inputs.start.copy()
        if not play_out(state, self._inputs, seed, first_run, out):
            raise InputError("a later round cannot be paired without two teams meeting again")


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
        shared = np.full(teams, scenario.form.match_variance)
        for team, line_up in enumerate(line_ups):
            odds = add_boards(board_odds(scenario.model, line_up[None], line_ups))
            table[team] = (
                tilted(odds, np.zeros(teams), shared)[0].sum(axis=1) if shared[0] else odds
            )
    return table
