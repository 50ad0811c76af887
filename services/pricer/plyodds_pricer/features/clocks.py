"""The inputs that come from the clocks."""

import math

from plyodds_common.chess.clocks import Clocks, NextPeriod

_USUAL_LENGTH = 60  # moves
_FEWEST_MOVES_TO_GO = 20
_USUAL_SECONDS = {"classical": 7200, "rapid": 1200, "blitz": 280}  # for 60 moves
_LEAST_SECONDS = 0.5

Values = dict[str, float]


def game_seconds(clocks: Clocks) -> float:
    """What a player has for a game of usual length, leaving out any bonus."""
    periods = clocks.control.periods
    base = clocks.base or (periods[0].seconds if periods else None)
    if base is None:
        return _USUAL_SECONDS[clocks.speed]
    return min(max(base + _USUAL_LENGTH * clocks.increment, 60), _USUAL_SECONDS["classical"])


def seconds_left(clocks: Clocks, white_to_move: bool, thinking: float) -> list[float] | None:
    """White's and Black's time, with any bonus that is earned but not yet shown."""
    white, black = clocks.time_left(clocks.white), clocks.time_left(clocks.black)
    if white is None or black is None:
        return None
    left = white - thinking * white_to_move, black - thinking * (not white_to_move)
    return [max(seconds, _LEAST_SECONDS) for seconds in left]


def clock_values(
    clocks: Clocks, whole_game: float, white_to_move: bool, thinking: float
) -> Values | None:
    """`whole_game` is `game_seconds`. A side's time, pace and reserve all rise with its clock."""
    left = seconds_left(clocks, white_to_move, thinking)
    if left is None:
        return None
    increment, usual_think = clocks.increment, whole_game / _USUAL_LENGTH
    periods = clocks.next_period(clocks.white), clocks.next_period(clocks.black)
    period = periods[not white_to_move]
    values = {
        "has_clocks": 1,
        "increment": math.log1p(min(increment, 60)) / 1.7 - 2,
        "no_increment": increment == 0,
        "period_ahead": period is not None,
        "period_near": math.exp(-period.moves_away / 5) if period else 0,
    }
    for suffix, side, seconds, period, to_move in (
        ("w", clocks.white, left[0], periods[0], white_to_move),
        ("b", clocks.black, left[1], periods[1], not white_to_move),
    ):
        pace, reserve = _seconds_a_move(side.moves, seconds, increment, period)
        think = None if side.spent is None or to_move else side.spent / usual_think
        values[f"time_{suffix}"] = math.log(min(seconds, 9000))
        values[f"pace_{suffix}"] = math.log(min(pace, 400))
        values[f"reserve_{suffix}"] = math.log(min(reserve, 400))
        # An unknown time reads as a usual one: many relays drop the last move's, which would
        # tell the model that the game is over.
        values[f"think_{suffix}"] = 0 if think is None else math.log(min(think, 20) + 0.15) + 0.5
        values[f"thinking_{suffix}"] = math.log1p(thinking / usual_think / 2) * to_move
    return values


def _seconds_a_move(
    moves: int, seconds: float, increment: float, period: NextPeriod | None
) -> tuple[float, float]:
    """What a player can afford for the rest of the game, and what until more time is added."""
    to_end = max(_USUAL_LENGTH - moves, _FEWEST_MOVES_TO_GO)
    if period is None:
        return seconds / to_end + increment, seconds / to_end + increment
    reserve = seconds / period.moves_away + increment
    later = period.increment * max(to_end - period.moves_away, 0) + period.bonus
    whole = (seconds + later + increment * min(period.moves_away, to_end)) / to_end
    return min(reserve, whole), reserve
