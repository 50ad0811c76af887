"""An event's ranking in many runs at once, as each stage in turn changes it."""

from typing import Any

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.tiebreaks.ordering import Ranked
from plyodds_simulator.model.match_odds import Ints


class Ranking:
    """Where every player stands. Arrays are by run, and then by player but for `order`."""

    def __init__(self, ranked: Ranked, shared: Ints) -> None:
        self.order, self.place, self.level = (np.array(each, np.intp) for each in ranked)
        self.shared = shared  # how many at the head of `order` have the most points
        self.reached: Ints = np.zeros(self.place.shape, np.intp)
        self.playoff = np.zeros(len(self.place), bool)

    def put_first(self, players: Ints) -> None:
        """In every run, in that order. The others keep theirs."""
        others = self.order[~np.isin(self.order, players)].reshape(len(self.order), -1)
        self.order[:, : len(players)], self.order[:, len(players) :] = players, others

    def after_stage(self, runs: Any, ranked: Ranked) -> None:
        """The head of `order` has played a stage, whose seats are `ranked`."""
        self._reorder(runs, ranked.order, ranked.place, ranked.level)

    def after_playoff(self, runs: Any, ranked: Ranked) -> None:
        """A play-off decides first place alone. The earlier tie-breaks order all the others."""
        seats = ranked.order.shape[1]
        beaten = np.argsort(ranked.order, axis=1) >= ranked.level[:, None]
        earlier = np.take_along_axis(self.place[runs], self.order[runs, :seats], axis=1)
        # Those who are still level go in the play-off's own order, so that lots favour nobody.
        lots = np.where(beaten, np.arange(seats), np.argsort(ranked.order, axis=1))
        after = by_key(-(earlier + beaten * self.place.shape[1]), lots)
        self._reorder(runs, after.order, after.place, ranked.level)
        self.playoff[runs] = True
        self.shared[runs] = np.maximum(self.shared[runs], seats)

    def _reorder(self, runs: Any, order: Ints, place: Ints, level: Ints) -> None:
        seats = order.shape[1]
        entrants, places = self.order[runs, :seats], np.maximum(self.place[runs], seats + 1)
        np.put_along_axis(places, entrants, place, axis=1)
        self.place[runs], self.level[runs] = places, level
        self.order[runs, :seats] = np.take_along_axis(entrants, order, axis=1)


def by_key(keys: Ints, lots: Floats | Ints | None) -> Ranked:
    """Seats [run, seat] ranked by a whole number, of which more is better; then the lowest lot."""
    runs, seats = keys.shape
    lots = np.arange(seats) if lots is None else lots
    order = np.argsort(lots / (2 * seats) - keys, axis=1)
    behind = keys.max(axis=1, keepdims=True) - keys
    width = int(behind.max()) + 1
    cells = behind + width * np.arange(runs)[:, None]
    counts = np.bincount(cells.ravel(), minlength=runs * width).reshape(runs, width)
    return Ranked(order, 1 + (counts.cumsum(axis=1) - counts).take(cells), counts[:, 0])
