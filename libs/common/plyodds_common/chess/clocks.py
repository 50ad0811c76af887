"""Reading chess clocks move by move, using nothing later than the move in hand.

Where the readings contradict the stated time control they win, and where there is none they stand
in for it. A reading that cannot follow from the last one waits until another bears it out.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple, Self

import chess

from plyodds_common.chess.time_control import GameKind, Speed, TimeControl, speed_of
from plyodds_common.messages import Play

CONTROL_MOVE = 40
_UNKNOWN = TimeControl()
_USUAL_BASE, _USUAL_INCREMENT, _USUAL_BONUS = 5400, 30, 1800
_INCREMENTS = (0, 1, 2, 3, 5, 10, 15, 30)
_LARGEST_INCREMENT = 65
_SMALLEST_BONUS, _LARGEST_BONUS = 300, 3700
_LARGEST_READING = 4 * 3600
_LONGEST_THINK = 3600
_FROZEN_AFTER = 3  # unchanged readings in a row
_OPENING_MOVES = 5  # a reading up to here shows the starting time
_SCRAMBLE_SECONDS, _SCRAMBLE_MOVES = 90, 4
_ARMAGEDDON_MINUTES = {(4, 3), (5, 4), (6, 5), (10, 7)}


class Bonus(NamedTuple):
    """Time that is added once a player has made `move` moves."""

    move: int
    seconds: float
    chance: float = 1  # below 1 for a guess


class NextPeriod(NamedTuple):
    """The next change in a player's time: how many moves away, and what it is expected to bring."""

    moves_away: int
    bonus: float
    increment: float


@dataclass(frozen=True, slots=True)
class SideClock:
    """What is known of one player's clock."""

    left: float | None = None  # None until there is a reading, and while the clock is frozen
    first: float | None = None
    spent: float | None = None  # on the last move, where both of its readings are known
    moves: int = 0
    read_at: int = 0  # the move of the last reading that was believed
    last_reading: float | None = None
    reading_before: float | None = None
    doubted: float | None = None  # the latest reading, if it was not believed
    unchanged: int = 0
    bonuses: int = 0  # those that the reading includes
    scrambled: int = 0  # moves in a row made with seconds left, since a bonus fell due


@dataclass(frozen=True, slots=True)
class Clocks:
    """Both clocks after some ply, and what they show of the time control."""

    stated: TimeControl = _UNKNOWN
    white: SideClock = SideClock()
    black: SideClock = SideClock()
    set_up: bool = False  # the game is from a set position, so no reading is a starting time
    gains: tuple[float, float] = (0, 0)  # the two largest rises over one move, largest first
    timed_moves: int = 0  # those that could have shown an increment

    @classmethod
    def of(cls, play: Play) -> Self:
        """The clocks before the first of a game's moves."""
        clocks = cls(play.stated_control or _UNKNOWN, set_up=play.start_fen is not None)
        plies = chess.Board(play.start_fen).ply() if play.start_fen else 0
        white, black = (
            SideClock(left, None, None, moves, moves, left, bonuses=clocks._due(moves))
            for left, moves in zip(
                play.start_clocks or (None, None), ((plies + 1) // 2, plies // 2), strict=True
            )
        )
        return replace(clocks, white=white, black=black)

    @property
    def base(self) -> float | None:
        """Roughly the starting time; the larger side's, as one player may have come late."""
        return max(self.white.first or 0, self.black.first or 0) or None

    @property
    def control(self) -> TimeControl:
        """The stated control, unless both players started with some other time."""
        periods, white, black = self.stated.periods, self.white.first, self.black.first
        if not (periods and white and black):
            return self.stated
        start, seen = periods[0].seconds, max(white, black)
        return self.stated if 0.6 * start <= seen <= 1.1 * start + 60 else _UNKNOWN

    @property
    def speed(self) -> Speed:
        control, base = self.control, self.base
        if control.periods or base is None:
            return control.speed
        return speed_of(60 * round(base / 60), _nearest_increment(self.gains[1]))

    @property
    def armageddon(self) -> bool:
        """Stated, and the starting times are not even; or they are an Armageddon's usual ones."""
        white, black = self.white.first, self.black.first
        if not (white and black):
            return self.stated.armageddon and self.speed != "classical"
        if self.stated.armageddon:
            return black < 0.95 * white and self.speed != "classical"
        return any(
            abs(white - 60 * more) <= 6 and abs(black - 60 * less) <= 6
            for more, less in _ARMAGEDDON_MINUTES
        )

    @property
    def kind(self) -> GameKind:
        return "armageddon" if self.armageddon else self.speed

    @property
    def increment(self) -> float:
        """What the next move adds to its player's clock."""
        stated = self.control.increment_on(min(self.white.moves, self.black.moves) + 1)
        largest, second = self.gains
        if stated is not None:
            more = second > 1.3 * stated + 1
            less = self.timed_moves >= 20 and largest <= 0.35 * stated
            return _nearest_increment(second) if more or less else stated
        classical = self.speed == "classical"
        # One large gain may be an arbiter's doing.
        seen = _nearest_increment(largest if classical and largest <= 39 else second)
        too_soon_to_tell = self.timed_moves < (22 if seen else 10)
        return max(seen, _USUAL_INCREMENT) if classical and too_soon_to_tell else seen

    @property
    def bonuses(self) -> tuple[Bonus, ...]:
        """The control's; or with no control, the one that is usual with such a starting time."""
        control = self.control
        stated = _stated_bonuses(control)
        if not stated and (self.white.bonuses or self.black.bonuses):
            return (Bonus(CONTROL_MOVE, _USUAL_BONUS),)
        if control.periods or control.armageddon or self.set_up:
            return stated
        base = self.base or _USUAL_BASE
        chance = 0.3 if base > 6600 else 1 if base > 5700 else 0.6 if base > 5000 else 0
        return (Bonus(CONTROL_MOVE, _USUAL_BONUS, chance),) if chance else ()

    @property
    def bonus_chance(self) -> float:
        """How likely it is that move 40 brings more time."""
        return next((bonus.chance for bonus in self.bonuses if bonus.move <= CONTROL_MOVE), 0)

    def next_period(self, side: SideClock) -> NextPeriod | None:
        """None where the player's present time and increment must last the game."""
        ahead = {b.move: b.chance * b.seconds for b in self.bonuses if b.move > side.moves}
        ends = accumulate(period.moves or 0 for period in self.control.periods[:-1])
        move = min([*ahead, *(end for end in ends if end > side.moves)], default=None)
        if move is None:
            return None
        increment = max(self.control.increment_on(move + 1) or 0, self.increment)
        return NextPeriod(move - side.moves, ahead.get(move, 0), increment)

    def time_left(self, side: SideClock) -> float | None:
        """The reading, plus any bonus that is earned but not yet shown.

        Most clocks do not count moves, and add it only when a player runs out. Players know
        that, so one who goes on living on seconds has no bonus to come.
        """
        if side.left is None or max(self.white.scrambled, self.black.scrambled) >= _SCRAMBLE_MOVES:
            return side.left
        owed = 0.0
        for move, seconds, chance in self.bonuses[side.bonuses :]:
            if side.moves >= move and chance == 1:
                owed += seconds
            elif side.moves >= move and chance > 0.5:  # doubt grows with each move
                owed += seconds * chance * 0.5 * 0.9 ** (side.moves - move)
        return side.left + owed

    def after(self, white_moved: bool, reading: float | None) -> Self:
        """The clocks once a move is made. A reading of zero is a relay's fault, not a flag."""
        before, other = (self.white, self.black) if white_moved else (self.black, self.white)
        side = replace(before, moves=before.moves + 1, spent=None)
        gains, timed_moves = self.gains, self.timed_moves
        if reading and reading > 0:
            side = self._read(side, other, reading)
        if side.spent is not None and reading and before.last_reading:
            gain = reading - before.last_reading
            gains = (max(gains[0], gain), max(gains[1], min(gains[0], gain)))
            timed_moves += self.control.increment_on(side.moves) != 0
        white, black = (side, other) if white_moved else (other, side)
        return type(self)(self.stated, white, black, self.set_up, gains, timed_moves)

    def _read(self, side: SideClock, other: SideClock, reading: float) -> SideClock:
        """`side` has made its move, and `reading` is what its clock then showed."""
        last, moves = side.last_reading, side.moves - side.read_at
        gain = 0 if last is None else reading - last
        ordinary = self._could_show(side, last, reading, moves)
        bonus = _SMALLEST_BONUS < gain <= _LARGEST_BONUS and self._bonus_possible(side)
        expected = bonus and self._due(side.moves + 1) > side.bonuses
        if not (ordinary or expected or self._borne_out(side, other, reading)):
            return replace(side, doubted=reading)
        due = self._due(side.moves)
        # Clocks add a bonus to both sides at once, so a long think cannot hide it.
        bonuses = due if last is None else max(side.bonuses + bonus, min(other.bonuses, due))
        unchanged = side.unchanged + 1 if last is not None and gain == 0 else 0
        timed = last is not None and moves == 1 and ordinary and unchanged < _FROZEN_AFTER
        short = reading < _SCRAMBLE_SECONDS and not unchanged
        scrambling = bonuses < due and (short or side.scrambled >= _SCRAMBLE_MOVES)
        return SideClock(
            left=reading if unchanged < _FROZEN_AFTER else None,
            first=self._first(side, reading, corrected=not ordinary),
            spent=max(self.increment - gain, 0) if timed else None,
            moves=side.moves,
            read_at=side.moves,
            last_reading=reading,
            reading_before=last,
            unchanged=unchanged,
            bonuses=bonuses,
            scrambled=side.scrambled + 1 if scrambling else 0,
        )

    def _could_show(self, side: SideClock, last: float | None, reading: float, moves: int) -> bool:
        """Whether a clock can go from `last` to `reading` in so many moves, with no bonus."""
        if last is None:
            opening = self.stated.periods and side.moves <= _OPENING_MOVES and not self.set_up
            most = 1.1 * self.stated.periods[0].seconds + 60 if opening else _LARGEST_READING
            return reading <= most
        known = self.timed_moves >= 10 and self.speed != "classical"
        if reading >= last:
            return reading - last <= moves * (self.increment + 10 if known else _LARGEST_INCREMENT)
        # Most falls of over half an hour to nearly nothing are undone by the next reading.
        longest = _LONGEST_THINK / 2 if reading < 0.15 * last else _LONGEST_THINK
        return last - reading <= moves * longest

    def _borne_out(self, side: SideClock, other: SideClock, reading: float) -> bool:
        """By the reading in doubt, by the one before a wrong one, or by the other clock's leap."""
        if reading > _LARGEST_READING:
            return False
        before_fall = side.reading_before if reading > (side.last_reading or 0) else None
        for earlier, moves in ((side.doubted, 1), (before_fall, 2)):
            if earlier and self._could_show(side, earlier, reading, moves):
                return True
        if other.doubted is None or other.doubted > _LARGEST_READING:
            return False
        return (other.doubted > (other.last_reading or 0)) == (reading > (side.last_reading or 0))

    def _first(self, side: SideClock, reading: float, corrected: bool) -> float | None:
        if self.set_up or (side.first and not corrected):
            return side.first
        if side.moves <= _OPENING_MOVES:
            return reading
        rose = side.first and side.moves < CONTROL_MOVE - 1 and reading > 2 * side.first
        return reading if rose else side.first

    def _due(self, moves: int) -> int:
        """How many bonuses a player has earned by making so many moves."""
        return sum(bonus.move <= moves for bonus in self.bonuses)

    def _bonus_possible(self, side: SideClock) -> bool:
        """Whatever the control says, a classical game may add time at moves 40 and 60."""
        usual = self.speed == "classical" and side.moves + 1 >= CONTROL_MOVE + 20 * side.bonuses
        return usual or self._due(side.moves + 1) > side.bonuses


def _nearest_increment(gain: float) -> float:
    """A quick move gains nearly all of the increment, and a relay's jitter can add a little."""
    return next((increment for increment in _INCREMENTS if gain <= 1.3 * increment), 60)


@lru_cache(maxsize=256)
def _stated_bonuses(control: TimeControl) -> tuple[Bonus, ...]:
    periods = list(control.periods)
    if periods and periods[-1].moves:  # the last period repeats
        periods += periods[-1:] * 3
    ends = accumulate(period.moves or 0 for period in periods)
    starts = zip(ends, periods[1:], strict=False)
    return tuple(Bonus(move, period.seconds) for move, period in starts if period.seconds)
