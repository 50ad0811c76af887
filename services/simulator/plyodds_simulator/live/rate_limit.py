"""Holding forecasts to one a second, without holding up the news of a move."""

import math

_SECONDS = 1
_BORROWED = 2  # forecasts that moves may take early, and that are paid back by a longer wait


class ForecastRateLimit:
    """The rule for how long the next forecast must wait."""

    def __init__(self) -> None:
        self._due_at = -math.inf

    def wait(self, now: float, for_a_move: bool) -> float:
        """The seconds until a forecast may go out."""
        return max(self._due_at - for_a_move * _BORROWED * _SECONDS - now, 0)

    def note_forecast(self, now: float) -> None:
        self._due_at = max(self._due_at, now) + _SECONDS
