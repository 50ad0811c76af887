"""The phrases in which a venue asks for something other than the winner."""

import re
from dataclasses import dataclass
from functools import lru_cache

from plyodds_common.chess.names import fold
from plyodds_common.contracts import BetKind

_COUNTS = "two three four five six seven eight nine ten"
_PLACES = "second third fourth fifth sixth seventh eighth ninth tenth"
_NUMBERS = {word: n for words in (_COUNTS, _PLACES) for n, word in enumerate(words.split(), 2)}
_NUMBERS |= {"runner": 2, "silver": 2, "bronze": 3, "medal": 3, "podium": 3}
_NUMBERS |= {"final": 2, "semi": 4, "quarter": 8}

_COUNT = rf"(?P<number>[1-9]\d{{0,2}}|{_COUNTS.replace(' ', '|')})"
_PLACE = rf"(?P<number>[1-9]\d{{0,2}}(?=st|nd|rd|th)|{_PLACES.replace(' ', '|')})(?:st|nd|rd|th)?"
_POINTS = r"\d{1,2}(?:half)?"
_FINISH = r"(?:finish(?:es|ing)?|comes?)(?: in)?"
_WIN = r"(?:wins? (?:an? |the |any )?)?"
_REACH = r"(?:reach(?:es)?|makes?|advances? to|qualif(?:y|ies) for) (?:the )?"
_UNIT = r"(?P<match>match )?points"

# The first that fits a stretch of text takes it.
_PHRASES: tuple[tuple[BetKind, str], ...] = (
    ("reach", rf"{_REACH}(?P<number>semi|quarter) ?finals?"),
    ("reach", rf"{_REACH}(?P<number>final)"),
    ("reach", rf"{_REACH}(?:round of|last) {_COUNT}"),
    ("top", rf"top {_COUNT}"),
    ("top", rf"{_PLACE}(?: place)? or (?:better|higher)"),
    ("place", rf"{_WIN}{_PLACE} place"),
    ("place", rf"{_FINISH} {_PLACE}"),
    ("place", rf"{_WIN}(?P<number>silver|bronze)(?: medal(?:l?ist)?)?(?: winner)?"),
    ("place", r"(?P<number>runner) up"),
    ("top", rf"{_WIN}(?P<number>medal|podium)(?:l?ists?|s| winners)?"),
    ("last", rf"{_FINISH} last(?: place)?|last place"),
    ("ahead", r"(?:ahead of|above|higher than)(?= (?P<rival>\D.*?)(?: (?:in|at) .*)?$)"),
    ("ahead", rf"{_FINISH} higher"),
    ("points", rf"at least (?P<number>{_POINTS}) {_UNIT}"),
    ("points", rf"(?P<number>{_POINTS}) or more {_UNIT}"),
    ("points", rf"(?P<number>{_POINTS}) {_UNIT} or more"),
    ("points", rf"(?P<over>over|more than|above) (?P<number>{_POINTS}) {_UNIT}"),
    ("playoff", r"(?:go(?:es)? to|decided (?:by|in)|there (?:be|is))(?: a)? (?=playoff|tiebreak)"),
    ("score", rf"(?P<number>{_POINTS}) to (?P<other>{_POINTS})"),
    ("match", r"advances?(?! to)|go(?:es)? through"),
)
_COMPILED = [(kind, re.compile(rf"\b(?:{pattern})\b")) for kind, pattern in _PHRASES]

_FIGURES = {
    r"(?<=\d)(\.5\b|½)": "half",
    r"(?<=[\df])\+": " or more",
    rf"(?<![\w-])({_POINTS}) ?[-–] ?({_POINTS})(?![\w-])": r"\1 to \2",
}
_SPELLINGS = {
    r"\b(finish(es)? (first|1st)( place)?|(first|1st) place|gold medal(ist|list)?)\b": "win",
    r"\bwom[ae]n( ?s)?\b": "women",
    r"\bmen( ?s)?\b": "open",
    r"\btie ?break\w*": "tiebreak",
    r"\bplay ?offs?\b": "playoff",
    r"\b(including ties|ties included|final standings)\b": "",
}
_BEFORE_A_NAME = re.compile(r"^(?:will )?(?:the )?")
_AFTER_A_NAME = re.compile(
    rf"(?:(?:^| )(?:{_FINISH}|to|be|is|in|on|the|an?|wins?|by|scores?|takes?|with|match))*$"
)


@dataclass(frozen=True)
class Phrase:
    """What one phrase asks, and the names that stand on either side of it."""

    kind: BetKind
    number: float | None = None
    score: tuple[float, float] | None = None
    subject: str = ""
    rival: str = ""
    match_points: bool = False


@lru_cache(maxsize=2**13)
def plain(text: str) -> str:
    """Folded, and with one spelling for each of the things that matter."""
    for pattern, usual in _FIGURES.items():
        text = re.sub(pattern, usual, text)
    text = fold(text)
    for pattern, usual in _SPELLINGS.items():
        text = re.sub(pattern, usual, text)
    return " ".join(text.split())


@lru_cache(maxsize=2**13)
def read_phrases(text: str) -> tuple[tuple[Phrase, ...], str]:
    """The phrases in a text, and the words that are left."""
    text, phrases = plain(text), []
    for kind, pattern in _COMPILED:
        while found := pattern.search(text):
            before, after = text[: found.start()].strip(), text[found.end() :].strip()
            phrases.append(_phrase(kind, found.groupdict(), before))
            text = f"{before} {after}"
    return tuple(phrases), text


def _phrase(kind: BetKind, said: dict[str, str | None], before: str) -> Phrase:
    subject = _AFTER_A_NAME.sub("", _BEFORE_A_NAME.sub("", before))
    number, other = (_number(said.get(part)) for part in ("number", "other"))
    if number is not None and other is not None:
        return Phrase(kind, score=(number, other), subject=subject)
    if number is not None and said.get("over"):
        number += 0.5  # no format scores in smaller steps
    return Phrase(kind, number, None, subject, said.get("rival") or "", bool(said.get("match")))


def _number(word: str | None) -> float | None:
    return None if word is None else float(_NUMBERS.get(word) or word.replace("half", ".5"))
