"""Which team or player a venue means by a name."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache

from plyodds_common.chess.names import fold

_SAME_COUNTRY = (
    ("united states of america", "united states", "usa", "us", "u s", "u s a"),
    ("turkiye", "turkey"),
    ("czech republic", "czechia"),
    ("netherlands", "the netherlands"),
    ("united arab emirates", "uae"),
    ("south korea", "republic of korea"),
    ("bosnia and herzegovina", "bosnia herzegovina"),
)
_USUAL_NAME = {name: names[0] for names in _SAME_COUNTRY for name in names}


class EntrantNames:
    """Compares a venue's names with ours, knowing the event file's aliases."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = {fold(theirs): ours for theirs, ours in aliases.items()}

    def could_be(self, label: str, name: str) -> bool:
        """A loose fit, for where the opponent must fit too: a surname will do."""
        theirs, ours = self._words(label), _words(name)
        shorter, longer = sorted((set(theirs), set(ours)), key=len)
        within = shorter <= longer and any(len(word) > 1 for word in shorter)
        return within or _abbreviates(theirs, ours)

    def is_part(self, label: str, name: str) -> bool:
        words = self._words(label)
        return set(words) <= set(_words(name)) and any(len(word) > 1 for word in words)

    def among(self, label: str, names: Collection[str], people: bool) -> list[str]:
        """The same words in any order; failing that, with initials, or without a middle name."""
        words = self._words(label)
        exact = [name for name in names if _words(name) == words]
        return exact or [
            name
            for name in names
            if _abbreviates(words, _words(name))
            or ((people or "," in name) and _shortens(words, name))
        ]

    def _words(self, label: str) -> tuple[str, ...]:
        return _words(self._aliases.get(fold(label), label))


def spellings(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        yield from next((each for each in _SAME_COUNTRY if fold(name) in each), (name,))


@lru_cache(maxsize=2**13)
def _words(name: str) -> tuple[str, ...]:
    folded = fold(name)
    return tuple(sorted(_USUAL_NAME.get(folded, folded).split()))


def _abbreviates(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """As `Gukesh D` and `Dommaraju Gukesh`. `India` and `India 2` differ by a whole word."""
    if len(one) != len(other):
        return False
    shared = set(one) & set(other)
    if not any(len(word) > 1 for word in shared):
        return False
    rest = ([word for word in words if word not in shared] for words in (one, other))
    return all(
        a[0] == b[0] and a[0].isalpha() and 1 in (len(a), len(b))
        for a, b in zip(*rest, strict=False)
    )


def _shortens(words: tuple[str, ...], name: str) -> bool:
    """As `Hans Niemann` does `Niemann, Hans Moke`: two names or more, with a surname among them."""
    surnames = _words(name.partition(",")[0])
    return len(words) > 1 and set(words) < set(_words(name)) and not set(words).isdisjoint(surnames)
