"""What the networks are taught, and which games they are not shown."""

from typing import Any

import numpy as np

from plyodds_lab.data.table import Table

_FADE_PER_PLY = 0.95  # of a later ply's weight in the target
_DECISIVE, _OVERWHELMING = 2.3, 2.9  # scaled scores: five pawns and nine
_WILD_SWING = 0.7  # of the score, from −1 to 1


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


def misrelayed(rows: Table, scores: Any) -> Any:
    """Whether each row is of a classical game whose result or moves are likely wrong.

    Either the last score contradicts the result, or a piece hangs for three plies running. They
    are few, but they are all that a network would have to go on where scores are extreme.
    Evaluation keeps them.
    """
    plain = (rows.thinking == 0) & (rows.kind == 0)
    game, outcome, score = rows.game[plain], rows.outcome[plain], scores[plain]
    goes_on = np.append((np.diff(game) == 0) & (np.diff(rows.ply[plain]) > 0), False)[: len(game)]
    upside_down = (score * (outcome - 1) > _DECISIVE) | (outcome == 1) & (
        abs(score) > _OVERWHELMING
    )
    advantage = np.tanh(np.sinh(score) / 2)
    wild = goes_on & (abs(np.roll(advantage, -1) - advantage) > _WILD_SWING)
    suspect = ~goes_on & upside_down | wild & np.roll(wild, 1) & np.roll(wild, 2)
    return np.isin(rows.game, game[suspect])
