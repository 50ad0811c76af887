"""How alike two spellings of a person's name are."""

import re
from collections import Counter
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import IntEnum
from functools import lru_cache

from anyascii import anyascii


class Likeness(IntEnum):
    """The closest way in which one name can be read as another. Higher is surer."""

    DIFFERENT = 0
    MISSPELT = 1  # `Bordigon, Angelo` and `Bordignon, Angelo`
    SHORTENED = 2  # `Dominguez, Leinier` or `Dominguez`, and `Dominguez Perez, Leinier`
    INITIALLED = 3  # `Gukesh D` and `Dommaraju, Gukesh`
    TRANSLITERATED = 4  # `Bluebaum` and `Blübaum`; `Ding Li Ren` and `Ding, Liren`
    REORDERED = 5  # `Harikrishna, Pentala` and `Pentala, Harikrishna`
    SAME = 6  # `Carlsen, Magnus`, `CARLSEN Magnus` and `GM Magnus Carlsen (NOR)`


_TITLE = r"(?:[WA]?[GIFCN]M|(?i:dr|prof))"
_DECORATION = re.compile(
    rf"^\d\d?\.? (?=\D+,)|^{_TITLE}\b\.? |[ ,]{_TITLE}\b\.?(?![\w-])"
    rf"|[(\[] *(?:(?:[A-Z]{{3}}|\d{{3,4}}|{_TITLE})[ ,]*)+[)\]]"
)
_JOINED_INITIALS = re.compile(r"\b[B-DF-HJ-NP-TV-XZ]{2,3}\b")
# Each sound that English, French, German and Polish write differently, in the order of replacing.
_SOUNDS = [
    (re.compile(spellings), sound)
    for spellings, sound in (
        ("schtsch|chtch|shch|szcz|sch|sz", "sh"),
        ("tsch|tch|cz", "ch"),
        ("kh", "h"),
        ("ph", "f"),
        ("ff$|w", "v"),
        ("x", "ks"),
        ("[yj]", "i"),
        ("^ie", "e"),
        ("ou", "u"),
        ("(?<=[aoui])e", ""),
        (r"([a-z])\1+", r"\1"),
    )
]
_CYRILLIC = re.compile("[\u0400-\u04ff]")
_LONG_WORD = 6  # in shorter ones, such as Yu and Yue, a letter is the whole difference
_MOST_WORDS = 12
_MISSPELT_SIMILARITY = 0.85
_NOBODY = re.compile(
    r"|n ?n|n a|tb[ad]|unknown|none|(?:(?:half|full|zero) point |1 2 )?bye(?: \d+| bye)?"
    r"|free|rest(?: day)?|not paired|unpaired|no (?:player|opponent)|empty|vacant|absent"
    r"|default(?:ed)?|forfeit(?:ed)?|walkover|w o|withdrawn"
    r"|spielfrei|freilos|kampflos|unbesetzt|exempt|forfait|descansa|descanso|libre|riposo|vrij"
    r"|pauza|wolny los|volno|fri|frirunde|svoboden"
)


@dataclass(frozen=True)
class PersonName:
    """A name as lower-case ASCII words, without titles, federation or rating."""

    words: tuple[str, ...]  # as written
    surname: tuple[str, ...]  # those before a comma, if there is one
    sounds: tuple[str, ...]  # the words, with the differences between transliterations taken out

    @property
    def spoken(self) -> tuple[str, ...]:
        """With the surname last."""
        return self.words[len(self.surname) :] + self.surname

    @property
    def keys(self) -> set[str]:
        """Two names that are `TRANSLITERATED` or closer share one of these."""
        turns = ("".join(self.words[at:] + self.words[:at]) for at in range(len(self.words)))
        return {" ".join(sorted(self.sounds)), *turns}


@lru_cache(maxsize=2**15)
def person_name(written: str) -> PersonName:
    plain = _DECORATION.sub(" ", anyascii(written).strip())
    if not plain.isupper():
        plain = _JOINED_INITIALS.sub(lambda initials: " ".join(initials[0]), plain)
    before_comma, comma, _ = plain.partition(",")
    words = _words(plain)
    respelt = any(len(word) >= _LONG_WORD for word in words) or _CYRILLIC.search(written)
    sounds = tuple(map(_sound, words)) if respelt else words
    return PersonName(words, _words(before_comma) if comma else (), sounds)


def is_nobody(written: str) -> bool:
    """Whether it stands where a name would, for a bye, an empty board or someone unknown."""
    return bool(_NOBODY.fullmatch(" ".join(person_name(written).words)))


@lru_cache(maxsize=2**16)
def likeness(one: str, other: str) -> Likeness:
    a, b = person_name(one), person_name(other)
    if not (a.words and b.words):
        return Likeness.DIFFERENT
    if a.words == b.words or (a.spoken == b.spoken and not (a.surname and b.surname)):
        return Likeness.SAME
    if sorted(a.words) == sorted(b.words):
        return Likeness.REORDERED
    if a.keys & b.keys:
        return Likeness.TRANSLITERATED
    if all(len(word) == 1 or word.isdigit() for word in set(a.sounds) & set(b.sounds)):
        return Likeness.DIFFERENT
    only_a, only_b = _unshared(a, b), _unshared(b, a)
    if any(character.isdigit() for word in only_a + only_b for character in word):
        return Likeness.DIFFERENT  # databases number namesakes
    return _likeness_of_rest(only_a, only_b, {*a.surname, *b.surname})


def _words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[a-z0-9]+", re.sub("['`]", "", text.lower()))[:_MOST_WORDS])


@lru_cache(maxsize=2**15)
def _sound(word: str) -> str:
    for spellings, sound in _SOUNDS if len(word) > 1 else ():
        word = spellings.sub(sound, word)
    return word


def _unshared(name: PersonName, other: PersonName) -> list[str]:
    shared, rest = Counter(other.sounds), []
    for word, sound in zip(name.words, name.sounds, strict=True):
        shared[sound] -= 1
        if shared[sound] < 0:
            rest.append(word)
    return rest


def _likeness_of_rest(one: list[str], other: list[str], surnames: set[str]) -> Likeness:
    """For two names that share a word, given the words that they do not share."""
    fewer, more = sorted((one, other), key=len)
    left, initials_only = list(more), True
    for word in sorted(fewer, key=len, reverse=True):
        partner = next((each for each in left if _is_cut(word, each, surnames)), None)
        if partner is None:
            slip = len(more) == 1 and len(word) >= _LONG_WORD
            close = slip and SequenceMatcher(None, word, more[0]).ratio() >= _MISSPELT_SIMILARITY
            return Likeness.MISSPELT if close else Likeness.DIFFERENT
        left.remove(partner)
        initials_only &= 1 in (len(word), len(partner))
    return Likeness.INITIALLED if initials_only and not left else Likeness.SHORTENED


def _is_cut(one: str, other: str, surnames: set[str]) -> bool:
    short, whole = sorted((one, other), key=len)
    return whole.startswith(short) and (len(short) == 1 or short not in surnames)
