"""Holding forecasts to one a second, without holding up the news of a move."""

import math

_SECONDS = 1
_SECONDS_A_MOVE = 0.5
_MOVES_AT_ONCE = 10


class ForecastRateLimit:
    """The rule for how long the next forecast must wait.

    Moves have an allowance of their own, which other news cannot use up.
    """

    def __init__(self) -> None:
        self._last_at = self._moves_paid_at = -math.inf

    def wait(self, now: float, for_a_move: bool) -> float:
        """The seconds until a forecast may go out."""
        if for_a_move:
            return max(self._moves_paid_at - (_MOVES_AT_ONCE - 1) * _SECONDS_A_MOVE - now, 0)
        return max(self._last_at + _SECONDS - now, 0)

    def note_forecast(self, now: float, for_a_move: bool) -> None:
        self._last_at = now
        if for_a_move:
            self._moves_paid_at = max(self._moves_paid_at, now) + _SECONDS_A_MOVE
