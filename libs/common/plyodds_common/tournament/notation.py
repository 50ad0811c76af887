"""Numbers, ratings, FIDE ids, results and scores, as people and spreadsheets write them.

Each reader gives None for a text that says "unknown". For one that it cannot read, it raises a
`ValueError` whose words fit after "rating is '27000', which ...".
"""

import re
import unicodedata
from typing import NamedTuple

from plyodds_common.tournament.model import POINTS, Result

LOWEST_RATING, HIGHEST_RATING = 100, 4000

_UNKNOWN = re.compile(r"[-?*]?|\?+|n\.?/?a\.?|#n/a|null|none|nan|unknown|tb[ad]")
_UNRATED = re.compile(r"unr\.?|unrated|not rated|n/?r|-+")
_PLAIN = str.maketrans(
    dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | {"\u2044": "/", "\u2019": "'"}
    | dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff", "")
)
_DECIMAL = re.compile(r"[-+]?(?:\d{1,15}\.?|\.(?=\d))(\d{0,20})(?:e([-+]?\d\d?))?", re.A)
_THOUSANDS = re.compile(
    r"([1-9]\d{0,2}(?:([,. '])\d{3})(?:\2\d{3}){0,3}|[1-9]\d?(?:,\d\d){1,3},\d{3})(?:[.,]00?)?",
    re.A,
)
_DATE = re.compile(r"\d+([-/.])\d+\1\d+.*|\d+[-. ]+[^\W\d]{3,4}\.?|[^\W\d]{3}[-. ]\d+")
_POINTS = r"\d{1,2}(?:\.\d+)?|\.\d+"
_SCORE = re.compile(rf"({_POINTS})[-:]({_POINTS})", re.A)
_FORFEIT_WORD = re.compile(
    r"\(?(?:by )?(?:(?:double )?forfeit(?:ed)?|walk-?over|default|w[/.]?o|def|[fk][fl]?)\.?\)?"
)
_FORFEIT_SIGNS = re.compile(r"\+[-:/]?-|-[-:/]?\+|-[-:/]-")
_DRAWS = {"=", "=-=", "=:=", "=/=", "==", ".5", "0.5", "draw", "drawn", "remis"}


class WrittenResult(NamedTuple):
    """A game's result, White's points first, and whether it is marked as a forfeit."""

    result: Result
    forfeit: bool = False


def is_unknown(text: str) -> bool:
    """Whether it is blank, `-`, `?`, `n/a` or the like."""
    return bool(_UNKNOWN.fullmatch(_plain(text)))


def read_number(text: str) -> float | None:
    """`2.5`, `2,5`, `2½` or `2 1/2`."""
    plain = _halves_as_decimals(_plain(text))
    if _UNKNOWN.fullmatch(plain):
        return None
    if not _DECIMAL.fullmatch(plain):
        raise _unreadable(text, "is not a number")
    return float(plain)


def read_whole(text: str) -> int | None:
    """`2700`, `2700.0` or `2,700`. Digits that a spreadsheet rounded away are an error."""
    if text.isascii() and text.isdecimal() and len(text) < 15:
        return int(text)
    plain = _plain(text)
    if grouped := _THOUSANDS.fullmatch(plain):
        return int(re.sub(r"\D", "", grouped[1]))
    value = read_number(text)
    if value is None:
        return None
    if value < 0 or not value.is_integer():
        raise ValueError("is not a whole number")
    parts = _DECIMAL.fullmatch(plain.replace(",", "."))
    if parts and parts[2] and len(parts[1]) < int(parts[2]):
        raise ValueError("has lost digits in a spreadsheet; format the column as text")
    return int(value)


def read_round(text: str) -> int | None:
    """`3`, `R3` or `Round 3`."""
    worded = re.fullmatch(r"(?:round|rd?)\.? ?(\d{1,9})", _plain(text), re.A)
    return int(worded[1]) if worded else read_whole(text)


def read_rank(text: str) -> int | None:
    """`3`, or a shared `=3` or `3-5`."""
    shared = re.fullmatch(r"[=t]?(\d{1,9})(?:=|\.?-\d+\.?)?", _plain(text), re.A)
    return int(shared[1]) if shared else read_whole(text)


def read_rating(text: str) -> int | None:
    """None for 0 or `unrated`. A live rating's decimals and a provisional one's mark may follow."""
    plain = _plain(text)
    if _UNRATED.fullmatch(plain):
        return None
    marked = re.fullmatch(r"\(?(\d{3,4}(?:[.,]\d\d?)?) ?[*?pn]?\)?", plain, re.A)
    rating = round(float(marked[1].replace(",", "."))) if marked else read_whole(text)
    if rating and not LOWEST_RATING <= rating <= HIGHEST_RATING:
        raise ValueError(f"is not a rating from {LOWEST_RATING} to {HIGHEST_RATING}")
    return rating or None


def read_fide_id(text: str) -> int | None:
    """The number, or the address of the player's FIDE profile. None for 0."""
    profile = re.search(r"fide\.com/profile/(\d{1,10})\b", text)
    number = int(profile[1]) if profile else read_whole(text)
    if number and number >= 10**10:
        raise ValueError("is too long for a FIDE id")
    return number or None


def read_birth_year(text: str) -> int | None:
    """The year, or a date with the year in full. None for 0."""
    dated = re.fullmatch(
        r"(\d{4})[-/.][\d?]{1,2}[-/.][\d?]{1,2}(?:[ t][\d:]+)?|\d\d?[-/.]\d\d?[-/.](\d{4})",
        _plain(text),
    )
    year = int(dated[1] or dated[2]) if dated else read_whole(text)
    if year and not 1700 <= year <= 2100:
        raise ValueError("is not a year in four digits")
    return year or None


def read_score(text: str) -> tuple[float, float]:
    """Both sides' points: `2.5-1.5`, `2½–1½`, `3:1` or `1/2-1/2`."""
    found = _SCORE.fullmatch(_halves_as_decimals(_plain(text)).replace(" ", ""))
    score = (float(found[1]), float(found[2])) if found else None
    if not score or not all((2 * points).is_integer() for points in score):
        raise _unreadable(text, "is not a score such as 1-0, 1/2-1/2 or 2.5-1.5")
    return score


def read_match_score(text: str, boards: int) -> tuple[tuple[float, float] | None, bool]:
    """A match's score, and whether it is written as a forfeit, such as `+:-` or `4-0 ff`."""
    if is_unknown(text) or _plain(text) == ":":
        return None, False
    unmarked, marks = _FORFEIT_WORD.subn("", _plain(text))
    bare = unmarked.replace(" ", "")
    if _FORFEIT_SIGNS.fullmatch(bare):
        return (float(boards * (bare[0] == "+")), float(boards * (bare[-1] == "+"))), True
    if marks and _SCORE.fullmatch(bare):
        return read_score(bare), True
    return read_score(text), False


def read_result(text: str) -> WrittenResult:
    """`*` if it is unknown. Forfeits are `+ - -`, `-:+`, `+/-`, `1F-0F`, `1-0 ff` and the like."""
    plain = _plain(text)
    if _UNKNOWN.fullmatch(plain):
        return WrittenResult("*")
    unmarked, marks = _FORFEIT_WORD.subn("", plain)
    bare = _halves_as_decimals(unmarked).replace(" ", "")
    if bare in _DRAWS:
        return WrittenResult("1/2-1/2")
    if _FORFEIT_SIGNS.fullmatch(bare):
        bare, marks = f"{bare[0] == '+':d}-{bare[-1] == '+':d}", 1
    found = _SCORE.fullmatch(bare.replace("o", "0"))
    for result, points in POINTS.items():
        if found and points == (float(found[1]), float(found[2])):
            return WrittenResult(result, forfeit=bool(marks))
    raise _unreadable(text, "is not a result such as 1-0, 1/2-1/2, 0-1, 0-0 or +/-")


def _plain(text: str) -> str:
    """In lower case, with ASCII dashes, digits and spaces, and no spreadsheet's mark of text."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.replace("½", " 1/2")).translate(_PLAIN)
    return " ".join(text.lower().split()).lstrip("'").strip()


def _halves_as_decimals(plain: str) -> str:
    return re.sub(r" ?(?<!\d)1/2(?![\d/])", ".5", plain).replace(",", ".")


def _unreadable(text: str, cause: str) -> ValueError:
    if re.match(r"#\s*\d", text):
        return ValueError("begins with #; remove the #, or the row if it is not to count")
    if text.startswith("#"):
        return ValueError("is a spreadsheet's error in place of a value")
    if _DATE.fullmatch(_plain(text)):
        return ValueError("looks like a date that a spreadsheet made; format the column as text")
    return ValueError(cause)
