"""Reading chess clocks move by move, using nothing later than the move in hand.

Broadcasts seldom state their time control in a standard form, so most of it is inferred.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

CONTROL_MOVE = 40
SHORTEST_CLASSICAL_SECONDS = 45 * 60
_USUAL_INCREMENT = 30
_INCREMENTS = (2, 3, 5, 10, 15, 30, 60)
_LARGEST_INCREMENT = 65
_SMALLEST_BONUS = 300
_USUAL_BONUS = 1800
_FROZEN_AFTER = 3  # unchanged readings in a row


@lru_cache(maxsize=256)
def _promises_bonus(time_control: str | None) -> bool | None:
    """Whether the tag adds time at move 40; None if it says nothing."""
    if not time_control or not re.search(r"\d", time_control):
        return None
    return bool(re.search(rf"(?<![\d:]){CONTROL_MOVE}(?!\d)", time_control))


@dataclass(frozen=True, slots=True)
class SideClock:
    left: float | None = None  # None until there is a reading, and while the clock is frozen
    first: float | None = None
    spent: float | None = None  # on the last move, where both of its readings are known
    moves: int = 0
    read_at: int = 0  # the move of the last reading
    last_reading: float | None = None
    unchanged: int = 0
    got_bonus: bool = False


@dataclass(frozen=True, slots=True)
class Clocks:
    time_control: str | None = None
    white: SideClock = SideClock()
    black: SideClock = SideClock()
    largest_gain: float = 0

    @property
    def base(self) -> float | None:
        """Roughly the starting time; the larger side's, as one player may have come late."""
        return max((s.first for s in (self.white, self.black) if s.first), default=None)

    @property
    def increment(self) -> float:
        # A quick move gains nearly all of it, and a relay's jitter can add a little.
        seen = next((i for i in (0, *_INCREMENTS) if self.largest_gain <= 1.3 * i), 60)
        too_soon_to_tell = self.black.read_at < (12 if seen else 6)
        classical = (self.base or 5400) >= SHORTEST_CLASSICAL_SECONDS
        return max(seen, _USUAL_INCREMENT) if classical and too_soon_to_tell else seen

    @property
    def bonus_chance(self) -> float:
        """How likely it is that move 40 brings more time."""
        if self.white.got_bonus or self.black.got_bonus:
            return 1
        promised = _promises_bonus(self.time_control)
        if promised is not None:
            return float(promised)
        base = self.base or 5400
        return 1 if base > 5700 else 0.6 if base > 5000 else 0

    def time_left(self, side: SideClock) -> float | None:
        """The reading, plus a bonus that is earned but not yet shown."""
        if side.left is None or side.moves < CONTROL_MOVE or side.got_bonus:
            return side.left
        # Clocks that show it late add it when a player runs out, so doubt grows with each move.
        chance = self.bonus_chance
        if 0 < chance < 1:
            chance *= 0.5 * 0.9 ** (side.moves - CONTROL_MOVE)
        return side.left + chance * _USUAL_BONUS

    def after(self, white_moved: bool, reading: float | None) -> Self:
        """The clocks once a move is made. A reading of zero is a relay's fault, not a flag."""
        side = self.white if white_moved else self.black
        largest_gain = self.largest_gain
        moves = side.moves + 1
        if not reading or reading < 0:
            side = replace(side, moves=moves, spent=None)
        else:
            known = side.last_reading is not None
            gain = reading - (side.last_reading or 0)
            consecutive = known and side.read_at == side.moves
            if consecutive and gain <= _LARGEST_INCREMENT:
                largest_gain = max(largest_gain, gain)
            bonus = known and gain > _SMALLEST_BONUS and moves >= CONTROL_MOVE - 1
            unchanged = side.unchanged + 1 if known and gain == 0 else 0
            timed = consecutive and gain <= _LARGEST_INCREMENT and unchanged < _FROZEN_AFTER
            side = SideClock(
                left=reading if unchanged < _FROZEN_AFTER else None,
                first=side.first or (reading if moves <= 5 else None),
                spent=max(self.increment - gain, 0) if timed else None,
                moves=moves,
                read_at=moves,
                last_reading=reading,
                unchanged=unchanged,
                got_bonus=side.got_bonus or bonus,
            )
        white, black = (side, self.black) if white_moved else (self.white, side)
        return type(self)(self.time_control, white, black, largest_gain)
