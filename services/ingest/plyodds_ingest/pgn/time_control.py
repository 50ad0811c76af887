"""Rebuilding clock readings from the time that each move took (`%emt`)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_STANDARD_PERIOD = re.compile(r"(?:(\d{1,3})/)?(\d{3,5})(?:\+(\d{1,3}))?")
_INCREMENT = re.compile(r"(\d+)\s*(?:s(?!d)|\")|\+\s*(\d+)(?:/move)?$")
_MOVES = re.compile(r"(?<!\d)(\d+(?=\s*moves)|[24]0(?=/\d| in \d))|(?<=/)(40)m?\b")
_LONGEST_PERIOD_MINUTES = 180


@dataclass(frozen=True)
class Period:
    moves: int | None  # None for the rest of the game
    seconds: int
    increment: int


def read_time_control(text: str | None) -> list[Period]:
    """The PGN standard's form, or one written out in minutes. Empty if it is not plain."""
    text = (text or "").strip().lower()
    standard = [found for part in text.split(":") if (found := _STANDARD_PERIOD.fullmatch(part))]
    if len(standard) == text.count(":") + 1 and int(standard[0][2]) >= _LONGEST_PERIOD_MINUTES:
        return [Period(int(f[1]) if f[1] else None, int(f[2]), int(f[3] or 0)) for f in standard]
    text = re.sub(r"(from|starting)\D*1\b", "", text).strip(" .")
    increments = [int(first or second) for first, second in _INCREMENT.findall(text)]
    text = _INCREMENT.sub("", text)
    moves = [int(first or second) for first, second in _MOVES.findall(text)]
    minutes = [int(digits) for digits in re.findall(r"\d+", _MOVES.sub("", text))]
    plain = len(increments) == 1 and len(minutes) == len(moves) + 1 and not re.search(r"\dh", text)
    if not plain or max(minutes) > _LONGEST_PERIOD_MINUTES:
        return []
    periods = zip([*moves, None], minutes, strict=True)
    return [Period(count, 60 * length, increments[0]) for count, length in periods]


def clocks_from_elapsed(
    elapsed: Sequence[float | None], periods: Sequence[Period]
) -> list[float | None]:
    """A side's clock is unknown from its first move that has no time."""
    clocks: list[float | None] = [None] * len(elapsed)
    for side in (0, 1) if periods else ():
        period, *later = periods
        left, made = float(period.seconds), 0
        for ply in range(side, len(elapsed), 2):
            spent = elapsed[ply]
            if spent is None:
                break
            left, made = left - spent + period.increment, made + 1
            if made == period.moves:
                period, made = later.pop(0) if later else period, 0
                left += period.seconds
            clocks[ply] = left if left > 0 else None
    return clocks
