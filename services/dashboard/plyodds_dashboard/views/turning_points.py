"""The moves that changed a game's odds most."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from plyodds_common.chess.wdl import Wdl
from plyodds_dashboard.views.document import Part

Outcome = Literal["white", "draw", "black"]

_LARGE = 0.1
_BEYOND_NOISE = 0.2  # a smaller change must also outlast the plies on either side
_MOST = 6


class TurningPoint(Part):
    """A move that changed the odds of one result by ten points or more."""

    ply: int
    outcome: Outcome
    """The win whose odds changed more, or the draw if neither changed by that much."""
    before: float
    after: float


def turning_points(odds: Sequence[Wdl | None]) -> list[TurningPoint]:
    """The largest, in the order of play. A move next to an unpriced position gets no blame."""
    found = []
    for ply, (before, after) in enumerate(pairwise(odds), start=1):
        if before and after:
            white, draw, black = (
                TurningPoint(ply=ply, outcome=outcome, before=was, after=now)
                for outcome, was, now in zip(Wdl._fields, before, after, strict=True)
            )
            win = max(white, black, key=_size)
            point = win if _size(win) >= _LARGE else draw
            if _size(point) >= _BEYOND_NOISE or (_size(point) >= _LARGE and _lasts(point, odds)):
                found.append(point)
    largest = sorted(found, key=_size, reverse=True)[:_MOST]
    return sorted(largest, key=lambda point: point.ply)


def _lasts(point: TurningPoint, odds: Sequence[Wdl | None]) -> bool:
    """Whether half of the change is still there if measured a ply earlier, or a ply later."""
    near = odds[max(point.ply - 2, 0) : point.ply + 2]
    earlier, *_, later = (getattr(each, point.outcome) for each in near if each)
    change = point.after - point.before
    return bool(min((point.after - earlier) / change, (later - point.before) / change) >= 0.5)


def _size(point: TurningPoint) -> float:
    return abs(point.after - point.before)
