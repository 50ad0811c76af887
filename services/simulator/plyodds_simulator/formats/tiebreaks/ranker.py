"""Ranking players by points and an event's list of tie-breaks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gacrux.fidetables import ScoreToDp

from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.tiebreaks.named import MEAN_PERFORMANCE, Tiebreak, tiebreak
from plyodds_simulator.formats.tiebreaks.ordering import Ranked, break_ties, list_values
from plyodds_simulator.formats.tiebreaks.results import Results
from plyodds_simulator.formats.tiebreaks.values import FIELD

_CAPPED_FROM = 2026  # the year in which article 16.4 first limited a dummy opponent's score


class Ranker:
    """A list of tie-breaks, ready to rank many runs of one field. Threads may share it.

    `year` chooses the edition of C.07, and `win` is what a win scores, in halves. If a player has
    no rating, the tie-breaks that need one are `dropped` (article 10).
    """

    def __init__(
        self,
        names: Sequence[str],
        ratings: Sequence[int | None],
        swiss: bool = False,
        year: int | None = None,
        win: int = 2,
    ) -> None:
        listed = [tiebreak(name) for name in names]
        self.dropped = [each for each in listed if each.needs_ratings and not all(ratings)]
        self.tiebreaks = [each for each in listed if each not in self.dropped]
        self._field = field = np.zeros(1, FIELD)
        field["swiss"], field["win"], field["rating_gain"] = swiss, win, ScoreToDp
        field["capped"] = year is None or year >= _CAPPED_FROM
        field["needs_performance"] = any(t.method == MEAN_PERFORMANCE for t in self.tiebreaks)
        field["rating"][0, : len(ratings)] = [rating or 0 for rating in ratings]

    def rank(self, results: Results, points: Any, lots: Floats | None = None) -> Ranked:
        """`points` and the uniform numbers `lots` are [run, player].

        Lots always settle the order, and places only if they are listed. Without any, players
        who stay level are in starting order.
        """
        points = np.ascontiguousarray(points, "i2")
        order = np.argsort(-points, kind="stable").astype("u2")
        ranked = Ranked(order, np.zeros_like(order), np.zeros(len(order), "u2"))
        drawn = np.zeros(points.shape) if lots is None else np.ascontiguousarray(lots, float)
        rules = _rules([*self.tiebreaks, tiebreak("lots")])
        break_ties(self._field.copy(), rules, results, points, drawn, ranked)
        return ranked

    def values(self, results: Results) -> dict[str, Floats]:
        """In the first run, each player's value of each tie-break that has one."""
        shown = [each for each in self.tiebreaks if each.has_values]
        values = np.zeros((len(shown), results.opponent.shape[2]), np.int64)
        list_values(self._field.copy(), _rules(shown), results, values)
        return {each.name: row * float(each.unit) for each, row in zip(shown, values, strict=True)}


def _rules(tiebreaks: Sequence[Tiebreak]) -> Any:
    rows = [(each.method, each.lowest_cut, each.highest_cut) for each in tiebreaks]
    return np.array(rows, np.int64).reshape(-1, 3)
