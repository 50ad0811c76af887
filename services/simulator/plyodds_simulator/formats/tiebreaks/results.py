"""The games from which tie-breaks are worked out."""

from typing import Any, NamedTuple, Self

import numpy as np

NO_OPPONENT = -1
HAD_BLACK, FORFEIT = 1, 2


class Results(NamedTuple):
    """What each player did in each round of many runs, as arrays [run, round, player].

    A round without an opponent is a bye, worth its `halves`, or an absence.
    """

    opponent: Any
    halves: Any  # half points, in the event's own scoring
    flags: Any  # HAD_BLACK and FORFEIT

    @classmethod
    def blank(cls, runs: int, rounds: int, players: int) -> Self:
        shape = runs, rounds, players
        return cls(np.full(shape, NO_OPPONENT, "i2"), np.zeros(shape, "u1"), np.zeros(shape, "u1"))

    def add(
        self,
        round_index: int,
        white: Any,
        black: Any,
        white_halves: Any,
        black_halves: Any,
        forfeit: bool = False,
    ) -> None:
        """One game in every run. Players and scores are numbers, or arrays [run]."""
        runs = np.arange(len(self.opponent)) if np.ndim(white) or np.ndim(black) else slice(None)
        sides = (white, black, white_halves, 0), (black, white, black_halves, HAD_BLACK)
        for player, opponent, halves, colour in sides:
            cell = runs, round_index, player
            self.opponent[cell], self.halves[cell] = opponent, halves
            self.flags[cell] = colour | FORFEIT * forfeit
