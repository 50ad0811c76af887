"""The table of a round robin or a match, in many runs at once."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from plyodds_common.ratings.model import Floats
from plyodds_simulator.formats.tiebreaks.results import Results
from plyodds_simulator.model.match_odds import Ints


class _Tie(NamedTuple):
    turn: int  # nobody has two ties in one turn
    white: int
    black: int
    points: Ints  # [run, side]
    forfeit: bool


class Crosstable:
    """Ties between seats, and each seat's points, which are whole numbers of `step`."""

    def __init__(self, runs: int, seats: int, step: float) -> None:
        self.step = step
        self.points = np.zeros((seats, runs), np.int64).T
        self._ties: list[_Tie] = []
        self._turns = Counter[int]()

    def add(self, white: int, black: int, points: Floats, forfeit: bool = False) -> None:
        """`points` [run, side] may have one row, for every run."""
        steps = np.rint(points / self.step).astype(np.int64)
        self.points[:, white] += steps[:, 0]
        self.points[:, black] += steps[:, 1]
        turn = max(self._turns[white], self._turns[black])
        self._turns[white] = self._turns[black] = turn + 1
        self._ties.append(_Tie(turn, white, black, steps, forfeit))

    def results(self) -> Results:
        runs, seats = self.points.shape
        results = Results.blank(runs, max(self._turns.values(), default=0), seats)
        for tie in self._ties:
            white_points, black_points = tie.points.T
            results.add(tie.turn, tie.white, tie.black, white_points, black_points, tie.forfeit)
        return results

    def against_opponents(self) -> tuple[Floats, Floats]:
        """Of the first run: each seat's Sonneborn-Berger, and the sum of its opponents' points."""
        totals = self.points[0] * self.step
        sonneborn, opponents = np.zeros((2, len(totals)))
        for tie in self._ties:
            pair = [tie.white, tie.black]
            sonneborn[pair] += tie.points[0] * self.step * totals[pair[::-1]]
            opponents[pair] += totals[pair[::-1]] * tie.points[0].any()
        return sonneborn, opponents
