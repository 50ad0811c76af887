"""Playing an event's stages in turn: in a batch of runs, or as far as the real results go."""

from collections.abc import Callable
from typing import Any

import numpy as np

from plyodds_common.tournament.model import Tournament
from plyodds_simulator.formats.individual.batch import Batch
from plyodds_simulator.formats.individual.crosstable import Crosstable
from plyodds_simulator.formats.individual.knock_out import KnockOut
from plyodds_simulator.formats.individual.ranking import Ranking, by_key
from plyodds_simulator.formats.individual.round_robin import RoundRobin
from plyodds_simulator.formats.tiebreaks.ordering import Ranked
from plyodds_simulator.model.match_odds import Ints

Played = RoundRobin | KnockOut


class Playing:
    """An event's points and ranking so far. With no batch there is one run, of real results."""

    def __init__(self, tournament: Tournament, step: float, batch: Batch | None = None) -> None:
        self._tournament, self._batch, self._step = tournament, batch, step
        runs, players = batch.form.shape if batch else (1, len(tournament.teams))
        self._everyone: Ints = np.broadcast_to(np.arange(players), (runs, players))
        self._index = {team.name: at for at, team in enumerate(tournament.teams)}
        self.table = Crosstable(runs, players, step)  # of the stages for all
        self.points: Ints = self.table.points
        self.points_after: dict[int, Ints] = {}  # by round
        self.next_pairs: tuple[Ints, Ints] | None = None  # [run, tie], after the current round
        self.ranking: Ranking

    def after_swiss(self, points: Ints, ranked: Ranked) -> None:
        self.points, self.ranking = points, Ranking(ranked, _with_the_most(points))

    def play_for_all(self, played: Played, ranks: bool = True) -> None:
        """`ranks` unless another stage for all follows."""
        if isinstance(played, KnockOut):
            ranked, lasted = self._knock_out(played, self._batch, self._everyone)
            self.points = lasted * round(1 / self._step)
            for at in range(played.length):
                self.points_after[at] = np.minimum(self.points, round((at + 1) / self._step))
            self.ranking = Ranking(ranked, np.array(ranked.level))
            self.ranking.reached = _reached(played, lasted)
            return
        after_each = played.play(self.table, self._batch, self._everyone)
        self.points_after.update(enumerate(after_each, start=played.entry.first or 0))
        if ranks:
            annulled = np.isin(list(self._index), list(self._tournament.annulled))
            keys = self.points - annulled  # which puts those players last
            ranked = played.rank(self.table, keys, self._batch, self._everyone)
            self.ranking = Ranking(ranked, _with_the_most(keys))

    def play_for_named(self, played: Played) -> None:
        """A later stage whose entrants are known."""
        self.ranking.put_first(np.array([self._index[name] for name in played.entry.names]))
        self._play_for_head(played, slice(None), self._batch)

    def play_for_those_ranked(self, index: int, of_size: Callable[[int, int], Played]) -> None:
        """A later stage, each run's entrants being those whom its ranking puts there."""
        assert self._batch
        stage, ranking = self._tournament.rules.plan[index], self.ranking
        most = min(stage.top or len(self._index), len(self._index))
        if stage.entrants == "top":
            self._play_for_head(of_size(index, most), slice(None), self._batch)
            return
        fewest, widest = stage.if_level
        enters = (ranking.level >= max(fewest, 2)) & (ranking.level <= widest)
        sizes = np.minimum(ranking.level, most) * enters
        for size in np.unique(sizes[enters]).tolist():
            runs = np.flatnonzero(sizes == size)
            self._play_for_head(of_size(index, size), runs, self._batch.only(runs))

    def award(self, name: str, among: int) -> None:
        """A play-off of which only the winner is known."""
        won = self.ranking.order[:, :among] == self._index[name]
        self.ranking.after_playoff(slice(None), by_key(won.astype(int), None))

    def _play_for_head(self, played: Played, runs: Any, batch: Batch | None) -> None:
        ranking, entry = self.ranking, played.entry
        players = ranking.order[runs, : len(entry.names)].copy()
        if isinstance(played, KnockOut):
            ranked, lasted = self._knock_out(played, batch, players)
            shared = ranked.level
            if entry.stage.entrants == "top":
                ranking.reached[:] = 0
                np.put_along_axis(ranking.reached, players, _reached(played, lasted), axis=1)
        else:
            table = Crosstable(len(players), len(entry.names), self._step)
            played.play(table, batch, players)
            ranked = played.rank(table, table.points, batch, players)
            shared = _with_the_most(table.points)
        if entry.stage.entrants == "top":
            ranking.after_stage(runs, ranked)
            ranking.shared[runs] = shared
        else:
            ranking.after_playoff(runs, ranked)

    def _knock_out(
        self, played: KnockOut, batch: Batch | None, players: Ints
    ) -> tuple[Ranked, Ints]:
        first = played.entry.first
        if batch is None:
            result, lots = played.so_far(played.entry.finished), None
        else:
            result, lots = played.play(batch, players), batch.lots(played.entry.index, players)
        if first is not None and (met := result.met.get(self._tournament.completed + 1 - first)):
            one, other = (np.take_along_axis(players, seats, axis=1) for seats in met)
            self.next_pairs = one, other
        return by_key(2 * result.lasted + result.third, lots), result.lasted


def _with_the_most(points: Ints) -> Ints:
    count: Ints = (points == points.max(axis=1, keepdims=True)).sum(axis=1)
    return count


def _reached(knock_out: KnockOut, lasted: Ints) -> Ints:
    by_rounds = len(knock_out.lines) >> np.arange(knock_out.length + 1)
    last: Ints = np.minimum(by_rounds, len(knock_out.entry.names)).take(lasted)
    return last
