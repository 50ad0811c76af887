"""What the networks are taught, and which games they are not shown."""

from typing import Any

import numpy as np

from plyodds_lab.data.table import Table

_FADE_PER_PLY = 0.88  # of a later ply's weight in the target
_DECISIVE, _OVERWHELMING = 2.3, 2.9  # scaled scores: five pawns and nine


def rows_by_ply(plies: Any) -> list[Any]:
    """The rows of each ply in turn, so that all games can be stepped through at once."""
    order = np.argsort(plies, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(plies[order])) + 1)


def what_followed(rows: Table, odds: Any) -> Any:
    """For each row, a fading mean of the odds at its game's later plies, ending in the result.

    A game's plies share one result, so results are as few as games. This says the same on
    average, with far less noise. Where a ply has two rows of odds, the later is taken.
    """
    targets, by_game = rows.results, np.zeros((rows.game.max() + 1, 3), "f4")
    by_game[rows.game] = targets
    for at in reversed(rows_by_ply(rows.ply)):
        targets[at] = by_game[rows.game[at]]
        moved = at[rows.thinking[at] == 0]
        later = targets[moved]
        by_game[rows.game[moved]] = later + (1 - _FADE_PER_PLY) * (odds[moved] - later)
    return targets


def misreported(rows: Table, scores: Any) -> Any:
    """Whether each row is of a classical game whose last score contradicts its result.

    They are few, but they are all that a network would have to go on where scores are extreme.
    Evaluation keeps them.
    """
    last = np.append(np.diff(rows.game) != 0, True) & (rows.kind == 0)
    outcome, score = rows.outcome[last], scores[last]
    lost = score * (outcome - 1) > _DECISIVE
    drawn = (outcome == 1) & (abs(score) > _OVERWHELMING)
    return np.isin(rows.game, rows.game[last][lost | drawn])
