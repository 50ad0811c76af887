"""Playing out the rest of an event for individuals, a batch of runs at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.individual.batch import Batch, Start
from plyodds_simulator.formats.individual.playing import Playing
from plyodds_simulator.formats.individual.progress import points_step, progress_of
from plyodds_simulator.formats.individual.round_robin import RoundRobin
from plyodds_simulator.formats.olympiad.state import team_index
from plyodds_simulator.formats.outputs import Outputs
from plyodds_simulator.formats.swiss.stage import SwissStage
from plyodds_simulator.model.match_odds import Ints

if TYPE_CHECKING:
    from plyodds_simulator.model.scenario import RoundOdds, Scenario


class Runner:
    """Fills `Outputs` for one scenario. Threads share it."""

    def __init__(self, scenario: Scenario, odds: RoundOdds, drawn_from: Floats) -> None:
        self._tournament = scenario.tournament
        self._progress = progress_of(scenario.tournament)
        self._start = Start(scenario, odds, drawn_from)
        self._swiss = SwissStage(scenario, odds) if self._progress.swiss_rounds else None
        self._step = points_step(scenario.tournament.rules)

    def play(self, seed: int, first_run: int, out: Outputs) -> None:
        progress, batch = self._progress, Batch(self._start, seed, first_run, out)
        playing = Playing(self._tournament, self._step, batch)
        if self._swiss:
            playing.after_swiss(*self._swiss.play(seed, first_run, out.scores, batch.form, out))
        for played in progress.known:
            if played.entry.stage.entrants == "all":
                playing.play_for_all(played, ranks=played is progress.for_all[-1])
            else:
                playing.play_for_named(played)
        if progress.awarded:
            playing.award(*progress.awarded)
        for index in progress.open:
            playing.play_for_those_ranked(index, progress.of_size)
        ranking = playing.ranking
        out.order[:], out.place[:], out.shared[:] = ranking.order, ranking.place, ranking.shared
        out.points[:], out.reached[:] = playing.points, ranking.reached
        out.playoff[:] = ranking.playoff
        self._tally(playing, out)

    def _tally(self, playing: Playing, out: Outputs) -> None:
        everyone, done, last = np.arange(len(out.ranks)), self._tournament.completed, len(out.path)
        weight = out.weight[:, None]
        _count(out.ranks, playing.ranking.order, everyone, weight)
        if (reached := playing.ranking.reached).any():
            steps = np.frexp(np.maximum(reached - 1, 0))[1]  # the logarithm, rounded up
            _count(out.reach, everyone, steps, weight * (reached > 0))
        # The last round is tallied even once it is over, as games may be owed.
        for at in range(max(min(done, last - 1), self._progress.swiss_rounds), last):
            points = playing.points_after.get(at, playing.points)
            _count(out.path[at], everyone, points, weight)
        if pairs := playing.next_pairs or self._scheduled_pairs(len(out.weight)):
            _count(out.opponents, *pairs, weight)
            _count(out.opponents, *pairs[::-1], weight)

    def _scheduled_pairs(self, runs: int) -> tuple[Ints, Ints] | None:
        """[run, tie] in the round after the current, if that is of a round robin."""
        found = self._progress.stage_at(self._tournament.completed + 1)
        if not (found and isinstance(found[0], RoundRobin)):
            return None
        index, matches = team_index(self._tournament), found[0].pairings(found[1]).matches
        seats = np.array([(index[m.white], index[m.black]) for m in matches], int).reshape(-1, 2)
        return np.tile(seats[:, 0], (runs, 1)), seats[:, 1]


def _count(tally: Floats, rows: Ints, columns: Ints, weight: Floats) -> None:
    """Add `weight` to the cells that `rows` and `columns` name. All are [run, any]."""
    cells = rows * tally.shape[1] + columns
    added = np.bincount(cells.ravel(), np.broadcast_to(weight, cells.shape).ravel(), tally.size)
    tally += added.reshape(tally.shape)
