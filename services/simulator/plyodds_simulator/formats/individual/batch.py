"""A batch of runs in play: its dice, its players' form and the current round's results."""

from __future__ import annotations

from collections import defaultdict
from copy import copy
from functools import cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_common.tournament.model import Match
from plyodds_simulator.formats.individual.tie_kernel import play_ties
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.model.match_odds import Ints
from plyodds_simulator.model.meetings import Ties
from plyodds_simulator.model.tie_odds import TieRules
from plyodds_simulator.monte_carlo.dice import uniforms

if TYPE_CHECKING:
    from plyodds_simulator.formats.outputs import Outputs
    from plyodds_simulator.model.scenario import RoundOdds, Scenario

# Random numbers are keyed by stage and by these, or by a round's place in its stage.
_KEYS_IN_A_STAGE = 1024
_FORM_SIZE, _FORM_ANGLE, _LOTS = range(_KEYS_IN_A_STAGE - 3, _KEYS_IN_A_STAGE)


class Start:
    """What every run of a scenario starts from."""

    def __init__(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> None:
        tournament, form, ties = scenario.tournament, scenario.form, scenario.meetings
        assert isinstance(ties, Ties)
        self.players, self.round = len(tournament.teams), tournament.completed
        stage = scenario.current.stage
        self.key = stage, sum(sheet.stage == stage for sheet in tournament.rounds[: self.round])
        self.pair_odds, self.game_weights = ties.pair_odds, cache(ties.pair_odds.tables)
        self.pairs, self.points = scenario.pairs, odds.points
        self.matches = {(m.white, m.black): at for at, m in enumerate(scenario.current.matches)}
        cumulative = drawn_from.cumsum(axis=1)
        self.thresholds = (cumulative / cumulative[:, -1:])[:, :-1]
        self.weights = odds.scores / np.maximum(drawn_from, 1e-300)
        index = team_index(tournament)
        self.pins = defaultdict[int, dict[int, set[int]]](dict)  # scores, by round and player
        for (number, name), scores in scenario.pins.scores.items():
            self.pins[number - 1][index[name]] = scores
        self.gone = np.isin(scenario.names, list(tournament.withdrawn))
        # [player, the score of their match in the current round]
        self.form_mean, variance = (
            np.repeat(now[:, None], odds.scores.shape[1], axis=1)
            for now in (form.mean, form.variance)
        )
        played = self.pairs[[not match.forfeit for match in scenario.current.matches]]
        if len(played):
            self.form_mean[played], variance[played] = ties.form_by_score(played)
        self.form_sd = np.sqrt(variance)


class Batch:
    """Some runs, whose current round and form are drawn and whose later ties can be."""

    def __init__(self, start: Start, seed: int, first_run: int, out: Outputs) -> None:
        self._start, self._key = start, (seed, first_run, len(out.weight))
        self._weight, self._scores = out.weight, out.scores
        self._runs: Any = slice(None)
        matches = np.arange(len(start.pairs))
        chances = self._uniforms(*start.key)[:, start.pairs[:, 0]]
        out.scores[:] = (chances[..., None] >= start.thresholds).sum(axis=2)
        out.weight[:] = start.weights[matches, out.scores].prod(axis=1)
        self.form = self._drawn_form()
        self._advantage = np.exp(self.form)

    def only(self, runs: Ints) -> Self:
        """The part of a whole batch in which some stage is played."""
        part = copy(self)
        part._runs = runs
        return part

    def lots(self, stage: int, players: Ints) -> Floats:
        """For players [run, seat]."""
        return np.take_along_axis(self._uniforms(stage, _LOTS), players, axis=1)

    def current(self, at: int | None, match: Match) -> Floats | None:
        """The points [run, side] of a tie in the round at an index, if that tie was drawn first."""
        start = self._start
        index = start.matches.get((match.white, match.black)) if at == start.round else None
        return None if index is None else start.points[index, self._scores[self._runs, index]]

    def play(
        self, rules: TieRules, key: tuple[int, int], at: int | None, first: Ints, second: Ints
    ) -> Ints:
        """The scores [run, tie] of ties between players [run, tie].

        `key` is their stage and their round in it. `at` is that round's index in the event, where
        the stage is the same in every run and so can be pinned.
        """
        start, pairs = self._start, np.array([first, second], np.intp, order="C")
        seed, first_run, runs = self._key
        scores = np.empty(first.shape, np.intp)
        play_ties(
            rules.steps.rows,
            start.game_weights(rules.steps.kinds),
            self._advantage[self._runs],
            pairs,
            seed,
            np.arange(first_run, first_run + runs)[self._runs],
            key[0] * _KEYS_IN_A_STAGE + key[1],
            scores,
        )
        if rules.knock_out and start.gone.any():
            scores = np.where(start.gone[second], 1, scores * ~start.gone[first])
        if at is not None and at in start.pins:
            self._redraw_pinned(rules, key, start.pins[at], pairs, scores)
        return scores

    def require(self, at: int | None, players: Ints, played: Any = True) -> None:
        """A pin supposes that its tie is played.

        `players` [run, any] have a tie in that round, in the runs in which it is `played`.
        """
        for pinned in self._start.pins.get(-1 if at is None else at, ()):
            self._weight *= played & (players == pinned).any(axis=1)

    def _redraw_pinned(
        self,
        rules: TieRules,
        key: tuple[int, int],
        pins: dict[int, set[int]],
        pairs: Ints,
        scores: Ints,
    ) -> None:
        """Only the scores that the pins allow are drawn, and each run weighed by their odds."""
        runs, ties = np.nonzero(np.isin(pairs, list(pins)).any(axis=0))
        (first, second), every_score = pairs[:, runs, ties], np.arange(len(rules.points))
        lead = self._advantage[runs, first] / self._advantage[runs, second]
        odds = np.stack(rules.odds(self._start.pair_odds.between(first, second, lead)), axis=-1)
        walkovers = self._start.gone[first] | self._start.gone[second]
        odds[walkovers] = scores[runs, ties][walkovers, None] == every_score
        for player, pinned in pins.items():
            allowed = np.isin(every_score, list(pinned))
            odds[first == player] *= allowed
            odds[second == player] *= allowed[rules.mirror]
        cumulative = odds.cumsum(axis=1)
        np.multiply.at(self._weight, runs, cumulative[:, -1])
        chances = self._uniforms(*key)[runs, first] * cumulative[:, -1]
        scores[runs, ties] = (chances[:, None] >= cumulative[:, :-1]).sum(axis=1)

    def _drawn_form(self) -> Floats:
        """How much better than their ratings each player is [run, player], given the round."""
        start, everyone = self._start, np.arange(self._start.players)
        scores = np.zeros((len(self._weight), start.players), np.intp)
        scores[:, start.pairs] = self._scores[..., None]
        form: Floats = start.form_mean[everyone, scores]
        if start.form_sd.any():  # Box and Muller's normal numbers
            size, angle = (self._uniforms(0, key).astype("f4") for key in (_FORM_SIZE, _FORM_ANGLE))
            normal = np.sqrt(-2 * np.log(size + 1e-30).clip(None, 0)) * np.cos(2 * np.pi * angle)
            form += start.form_sd[everyone, scores] * normal
        return form

    def _uniforms(self, stage: int, key: int) -> Floats:
        """[run, player]"""
        drawn = uniforms(*self._key, stage * _KEYS_IN_A_STAGE + key, self._start.players)
        own: Floats = drawn[self._runs]
        return own
