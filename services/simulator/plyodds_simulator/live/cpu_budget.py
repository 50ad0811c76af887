"""Holding fresh simulations to a share of one core."""

from plyodds_simulator.live.title_race import RerunUrgency

_SHARE = 0.2
_MOST_SAVED_SECONDS = 5
_MOST_OWED_SECONDS = 5  # by urgent runs
_URGENT_PRICE = 0.5  # so they can take a fifth of two cores


class CpuBudget:
    """The CPU time that fresh runs may still use."""

    def __init__(self, now: float) -> None:
        self._balance, self._at = 0.0, now

    def allows(self, urgency: RerunUrgency, now: float) -> bool:
        self._earn(now)
        owed = _MOST_OWED_SECONDS if urgency == RerunUrgency.URGENT else 0
        return urgency == RerunUrgency.ESSENTIAL or (
            urgency != RerunUrgency.NONE and self._balance >= -owed
        )

    def spend(
        self, seconds: float, now: float, urgency: RerunUrgency = RerunUrgency.ROUTINE
    ) -> None:
        self._earn(now)
        self._balance -= seconds * (_URGENT_PRICE if urgency == RerunUrgency.URGENT else 1)

    def _earn(self, now: float) -> None:
        self._balance = min(self._balance + _SHARE * (now - self._at), _MOST_SAVED_SECONDS)
        self._at = now
