"""Time controls: the one reader of a `TimeControl` tag, and the speed that a control gives."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Literal, cast, get_args

from pydantic import Field

from plyodds_common.errors import InputError

Speed = Literal["classical", "rapid", "blitz"]
GameKind = Literal[Speed, "armageddon"]  # each has its own odds
_Count = Annotated[int, Field(ge=0, le=1_000_000)]

SHORTEST_CLASSICAL_SECONDS = 45 * 60
_SHORTEST_RAPID_SECONDS = 10 * 60
_MOST_MINUTES = 180  # a larger bare number is seconds
_LONGEST_TEXT = 500

_STANDARD_PERIOD = re.compile(r"(?:([1-9]\d{0,2})/)?(\d{1,5})(?:\+(\d{1,3}))?")
_NOT_ONE_CONTROL = re.compile(r"round \d|delay|(?<![a-z])d/?\d|\d:\d\d:\d|\d{6}")
_HOURS = re.compile(r"(\d) ?h(?:ours?|rs?)?(?![a-z])(?::? ?(\d\d)(?!\d| ?(?:s|\"|moves)))?")
_INCREMENT_START = re.compile(r"(from|starting|after)\D{0,12}move\D{0,5}(\d+)")
_INCREMENT = re.compile(
    r"(\d+) ?(?:s(?!d)|\")|increment ?of (\d+)$|(?:\+|inc\w*) ?(\d+)(?: ?/ ?move| per move)?$"
)
_MOVES = re.compile(
    r"(?<!\d)(\d+)(?= ?moves?\b)"  # 40 moves
    r"|(?:(?<=\d/)(?=[24]0(?!\d| ?m))|(?<='/)|(?<=min/))(\d+)"  # 90/40, 90'/40
    r"|(?<!\d)([2-6][05])(?=/(?![24]0(?!\d| ?m))\d| in \d)"  # 40/90, 40 in 90
)
_UNEVEN = re.compile(r"(\d+)\D{0,9}?\b(?:vs?|against)\b\D{0,3}(\d+)|white\D+(\d+)\D+black\D+(\d+)")


@dataclass(frozen=True, slots=True)
class Period:
    """A run of moves, the time that is added at its start, and what each of its moves adds."""

    moves: _Count | None  # None for the rest of the game
    seconds: _Count
    increment: _Count | None  # None where the text does not say


@dataclass(frozen=True, slots=True)
class TimeControl:
    """How much time the players get. An Armageddon whose times are unknown has no periods."""

    periods: tuple[Period, ...] = ()
    black_seconds: _Count | None = None  # Black's starting time, where it is not White's
    armageddon: bool = False  # a draw counts as a win for Black

    @property
    def speed(self) -> Speed:
        if not self.periods:
            return "blitz" if self.armageddon else "classical"
        return speed_of(self.periods[0].seconds, self.periods[0].increment or 0)

    @property
    def kind(self) -> GameKind:
        return "armageddon" if self.armageddon else self.speed

    def as_armageddon(self) -> "TimeControl":
        """Broadcasts leave the classical game's tag on its Armageddon, so that one is dropped."""
        known = TimeControl() if self.speed == "classical" else self
        return replace(known, armageddon=True)

    def increment_on(self, move: int) -> int | None:
        """What a player's `move`-th move adds to the clock."""
        for period in self.periods:
            if not period.moves or move <= period.moves:
                return period.increment
            move -= period.moves
        return self.periods[-1].increment if self.periods else None


def speed_of(seconds: float, increment: float) -> Speed:
    """By FIDE's measure, the time for 60 moves; but 10+0 is rapid, and 45+0 classical."""
    for_60_moves = seconds + 60 * increment
    if seconds >= SHORTEST_CLASSICAL_SECONDS or for_60_moves >= 3600:
        return "classical"
    rapid = seconds >= _SHORTEST_RAPID_SECONDS or for_60_moves > _SHORTEST_RAPID_SECONDS
    return "rapid" if rapid else "blitz"


@lru_cache(maxsize=256)
def parse_time_control(text: str | None) -> TimeControl | None:
    """The PGN standard's form, or one in minutes or words. None unless it is plainly one control.

    >>> parse_time_control("90 min + 30 sec/move").periods
    (Period(moves=None, seconds=5400, increment=30),)
    """
    text = " ".join((text or "").lower().split())
    if len(text) > _LONGEST_TEXT:
        return None
    control = _standard(text) or _in_words(text)
    if "armageddon" in text:
        return (control or TimeControl()).as_armageddon()
    return control


def read_kind(typed: str) -> GameKind:
    """The kind of game that a user means by its name or its time control."""
    if (name := typed.strip().lower()) in get_args(GameKind):
        return cast(GameKind, name)
    if control := parse_time_control(typed):
        return control.kind
    raise InputError(
        f"{typed!r} is not a time control: write one like 3+2 or 40/5400+30:1800+30, "
        f"or one of {', '.join(get_args(GameKind))}"
    )


def _standard(text: str) -> TimeControl | None:
    """`40/5400+30:1800+30`, in seconds; or `90+30` and `3+2`, where minutes are meant."""
    parts = text.replace(" ", "").replace("|", "+").split(":")
    found = [match for part in parts if (match := _STANDARD_PERIOD.fullmatch(part))]
    if len(found) < len(parts) or not all(match[1] for match in found[:-1]):
        return None
    start, increment = int(found[0][2]), int(found[0][3] or 0)
    bullet = start >= 60 and 0 < increment < 5  # as 60+1 is
    in_seconds = start >= _MOST_MINUTES or bullet
    if not start or (found[0][1] and len(found) == 1 and not in_seconds):
        return None
    unit, unstated = (1, 0) if in_seconds else (60, None)
    periods = (
        Period(int(moves) if moves else None, unit * int(time), int(more) if more else unstated)
        for moves, time, more in (match.groups() for match in found)
    )
    return TimeControl(tuple(periods))


def _in_words(text: str) -> TimeControl | None:
    """Each kind of number is taken out in turn, and those that are left are minutes."""
    if _NOT_ONE_CONTROL.search(text):
        return None
    text = text.replace("move one", "move 1").replace("′", "'").replace("″", '"')  # noqa: RUF001
    text = text.replace("''", '"')
    text = _HOURS.sub(lambda found: f"{60 * int(found[1]) + int(found[2] or 0)} min", text)
    start = _INCREMENT_START.search(text)
    without_increment = int(start[2]) - (start[1] != "after") if start else 0
    text = _INCREMENT_START.sub("", text).replace("starting", "").strip(" .,")
    increments = {int("".join(found)) for found in _INCREMENT.findall(text)}
    text = _INCREMENT.sub("", text)
    black_seconds = None
    if uneven := _UNEVEN.search(text):
        white, black = filter(None, uneven.groups())
        text, black_seconds = text.replace(uneven[0], f"{white} min"), 60 * int(black)
    moves = [int("".join(found)) for found in _MOVES.findall(text)]
    minutes = [int(digits) for digits in re.findall(r"\d+", _MOVES.sub("", text))]
    if len(increments) > 1 or len(minutes) != len(moves) + 1 or 0 in moves:
        return None
    if not (10 if moves else 1) <= minutes[0] or max(minutes) > _MOST_MINUTES:
        return None
    increment = increments.pop() if increments else 0 if "no increment" in text else None
    periods = [Period(n, 60 * m, increment) for n, m in zip([*moves, None], minutes, strict=True)]
    return TimeControl(
        _increment_delayed(periods, without_increment if increment else 0),
        black_seconds,
        armageddon=black_seconds is not None and black_seconds < periods[0].seconds,
    )


def _increment_delayed(periods: list[Period], moves: int) -> tuple[Period, ...]:
    """With no increment on the first `moves` moves, which may split a period in two."""
    if moves <= 0:
        return tuple(periods)
    first, *later = periods
    if first.moves and first.moves <= moves:
        return (replace(first, increment=0), *_increment_delayed(later, moves - first.moves))
    rest = Period(first.moves and first.moves - moves, 0, first.increment)
    return (Period(moves, first.seconds, 0), rest, *later)
