"""Comparing the names of teams and players."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache


@lru_cache(maxsize=2**14)
def fold(name: str) -> str:
    """A name without its case, accents or punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def slug(name: str) -> str:
    return fold(name).replace(" ", "-")


def closest(name: str, known: Iterable[str]) -> str | None:
    by_fold = {fold(each): each for each in known}
    close = difflib.get_close_matches(fold(name), by_fold, n=1)
    return by_fold[close[0]] if close else None


def suggestion(name: str, known: Iterable[str]) -> str:
    """Words to append to an error about an unknown name; empty if none is close."""
    close = closest(name, known)
    return f"; did you mean {close!r}?" if close else ""


def name_key(name: str) -> str:
    """The same for `Carlsen, Magnus` and `Magnus Carlsen`, and for `&` and `and`."""
    return " ".join(sorted(word for word in fold(name).split() if word not in ("and", "the")))
