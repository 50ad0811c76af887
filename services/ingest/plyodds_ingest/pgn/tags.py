"""What a game's tags say of its round, its day, its players and its result."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import TypeVar

from plyodds_common.chess.time_control import Speed
from plyodds_common.tournament.model import Player, shared
from plyodds_common.tournament.notation import (
    WrittenResult,
    read_fide_id,
    read_rating,
    read_result,
)

Tags = Mapping[str, str]  # with their names in lower case
T = TypeVar("T")

_DATE_TAGS = ("date", "utcdate", "eventdate")
_TITLE_TAGS = ("studyname", "broadcasturl", "gameurl", "event", "chaptername", "site")
_ROUND_WORD = r"round|runde|ronda|ronde|rodada|runda|turno|kolo|тур|раунд"
_NAMED_ROUND = [
    re.compile(pattern, re.I)
    for pattern in (
        rf"(?<![^\W_])(?:{_ROUND_WORD}|rd|rnd)[ .:#_-]{{0,3}}(\d\d?)(?![\da-z])",
        rf"(?<!\w)(\d\d?)(?:st|nd|rd|th|\.|ª|e|-й)? (?:{_ROUND_WORD})\b(?![ -]robin)",
        r"(?<![^\W_])(?:(?:game|partie|partida|партия)[ #_-]{0,2}|r)(\d\d?)(?![\w/]|-\w)",
    )
]
_UNPLAYED = re.compile(
    r"unplayed|not played|no.?show|walk.?over|w/?o|(?:.* by |double )?(?:forfeit|default)(?:ed)?"
)
_CHECKED: dict[str, Callable[[str], object]] = {
    **{
        f"{side}{speed}Elo": read_rating
        for side in ("White", "Black")
        for speed in ("", "Rapid", "Blitz")
    },
    "WhiteFideId": read_fide_id,
    "BlackFideId": read_fide_id,
    "Result": read_result,
}


def player(tags: Tags, side: str) -> Player:
    return shared(
        Player(
            name=tags.get(side) or "?",
            rating=_value(read_rating, tags.get(f"{side}elo", "")),
            rapid_rating=_value(read_rating, tags.get(f"{side}rapidelo", "")),
            blitz_rating=_value(read_rating, tags.get(f"{side}blitzelo", "")),
            title=tags.get(f"{side}title") or None,
            fide_id=_value(read_fide_id, tags.get(f"{side}fideid", "")),
            team=tags.get(f"{side}team") or None,
        )
    )


def result(tags: Tags) -> WrittenResult:
    written = _value(read_result, tags.get("result", "")) or WrittenResult("*")
    unplayed = _UNPLAYED.fullmatch(tags.get("termination", "").lower())
    return written._replace(forfeit=True) if unplayed else written


def unreadable(tags: Tags) -> Iterator[str]:
    """A sentence for each rating, id or result that is taken as unknown although it is given."""
    for name, read in _CHECKED.items():
        text = tags.get(name.lower())
        if text and (cause := _attempt(read, text)[1]):
            yield f"{name} is {text[:40]!r}, which {cause}"


def round_numbers(tags: Tags) -> tuple[int | None, int | None]:
    """The Round tag's first two numbers. In `?.3` the first is unknown."""
    text = tags.get("round", "")
    numbers = [int(digits) for digits in re.findall(r"\d{1,9}", text)]
    first, second, *_ = [*[0] * text.startswith(("?", "-.")), *numbers, None, None]
    return first or None, second


def named_round(tags: Tags) -> int | None:
    """The round that a title or an address names, as in `Round 7` or `.../game-7/...`."""
    for pattern in _NAMED_ROUND:
        for tag in _TITLE_TAGS:
            if (found := pattern.search(tags.get(tag, ""))) and int(found[1]):
                return int(found[1])
    return None


def named_speeds(title: str) -> list[Speed]:
    fast: tuple[Speed, ...] = ("rapid", "blitz")
    return [speed for speed in fast if re.search(rf"\b{speed}\b", title, re.I)]


def year(tags: Tags) -> int | None:
    years = (re.search(r"(19|20)\d\d", tags.get(tag, "")) for tag in _DATE_TAGS)
    return next((int(found[0]) for found in years if found), None)


def day(tags: Tags) -> date | None:
    for tag in _DATE_TAGS:
        if found := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)", tags.get(tag, "")):
            with suppress(ValueError):
                return date(*map(int, found.groups()))
    return None


def _value(read: Callable[[str], T], text: str) -> T | None:
    value: T | None = _attempt(read, text)[0]
    return value


@lru_cache(maxsize=2**13)
def _attempt(read: Callable[[str], T], text: str) -> tuple[T | None, str | None]:
    """The value, or else why there is none."""
    try:
        return read(text), None
    except ValueError as error:
        return None, str(error)
