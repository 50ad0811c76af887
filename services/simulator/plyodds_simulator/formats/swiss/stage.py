"""A Swiss as the first stage of a batch of runs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from plyodds_common.errors import InputError
from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.formats.swiss import kernel
from plyodds_simulator.formats.swiss.history import finished_rounds, results_of, swiss_length
from plyodds_simulator.formats.swiss.state import state_after
from plyodds_simulator.formats.swiss.table import expected_players, ranker_of
from plyodds_simulator.formats.tiebreaks.ordering import Ranked
from plyodds_simulator.formats.tiebreaks.results import Results
from plyodds_simulator.model.players import pair_logits
from plyodds_simulator.monte_carlo.dice import LOTS, uniforms

if TYPE_CHECKING:
    from plyodds_simulator.model.scenario import RoundOdds, Scenario

_BATCH = 50  # runs whose games are held at once, so that they stay in the processor's cache


class SwissStage:
    """The rest of a scenario's Swiss, ready to be played many times. Threads may share it."""

    def __init__(self, scenario: Scenario, odds: RoundOdds) -> None:
        tournament = scenario.tournament
        finished, rounds = finished_rounds(tournament), swiss_length(tournament)
        self._ranker = ranker_of(tournament)
        self._known = results_of(tournament, [*finished, scenario.current][:rounds])
        self._rounds = rounds
        self._inputs = _inputs(scenario, odds) if len(finished) < rounds else None

    def play(
        self, seed: int, first_run: int, scores: Any, form: Floats, out: Outputs
    ) -> tuple[Any, Ranked]:
        """Each run's points [run, player], in halves, and its ranking.

        `scores` [run, game] are White's halves in the current round, and `form` is [run, player].
        Pins of later rounds scale `out.weight`, with which `path` and `opponents` are added to.
        """
        runs, players = form.shape
        results = Results.blank(_BATCH, self._rounds, players)
        for array, known in zip(results, self._known, strict=True):
            array[:, : known.shape[1]] = known
        points = np.tile(self._known.halves.sum(axis=1, dtype="i2"), (runs, 1))
        lots, factors = uniforms(seed, first_run, runs, LOTS, players), np.exp(form, dtype="f4")
        scores = np.ascontiguousarray(scores, "u1")
        given, ranked = self._inputs, []
        state = given and given.start.copy()
        for first in range(0, runs, _BATCH):
            some = slice(first, first + _BATCH)
            if given:
                drawn = scores[some], factors[some], out.weight[some]
                batch = kernel.Batch(*drawn, points[some], out.path, out.opponents)
                kernel.play_out(state, given, seed, first_run + first, batch, results)
            ranked.append(self._ranker.rank(results, points[some], lots[some]))
        return points, Ranked(*map(np.concatenate, zip(*ranked, strict=True)))


def _inputs(scenario: Scenario, odds: RoundOdds) -> kernel.Inputs:
    tournament, rules = scenario.tournament, scenario.tournament.rules
    index, rounds = team_index(tournament), swiss_length(tournament)
    present = expected_players(tournament)
    allowed = np.full((rounds, len(index)), kernel.ANY_RESULT, np.int64)
    for (number, name), halves in scenario.pins.scores.items():
        if tournament.completed + 1 < number <= rounds:
            if name not in present:
                raise InputError(f"{name} cannot be pinned: they have left the event")
            allowed[number - 1, index[name]] = sum(1 << half for half in halves)
    logits = pair_logits(scenario.model, tournament, rules.plan[0].tie[0].kind(rules.speed))
    past = results_of(tournament, finished_rounds(tournament))
    return kernel.Inputs(
        start=state_after(past, [index[name] for name in present]),
        pairs=scenario.pairs,
        totals=odds.totals,
        odds=np.exp(
            np.stack([-logits.edge - logits.draw, logits.edge - logits.draw], -1), dtype="f4"
        ),
        allowed=allowed,
        pinned=(allowed != kernel.ANY_RESULT).any(axis=1),
    )
