"""Keeping what was worked out from a tournament, about which each forecast asks again."""

from collections import deque
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from plyodds_common.tournament.model import Tournament

T = TypeVar("T")

_KEPT = 4


def remembered(work: Callable[[Tournament], T]) -> Callable[[Tournament], T]:
    """A cache by identity, as a tournament cannot be hashed."""
    recent = deque[tuple[Tournament, T]](maxlen=_KEPT)

    @wraps(work)
    def answer(tournament: Tournament) -> T:
        for known, result in tuple(recent):
            if known is tournament:
                return result
        recent.append((tournament, result := work(tournament)))
        return result

    return answer
