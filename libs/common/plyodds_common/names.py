"""Comparing the names of teams and players."""

import difflib
import re
import unicodedata
from collections.abc import Iterable


def fold(name: str) -> str:
    """A name without its case, accents or punctuation."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters).casefold()))


def slug(name: str) -> str:
    return fold(name).replace(" ", "-")


def suggestion(name: str, known: Iterable[str]) -> str:
    """Words to append to an error about an unknown name; empty if none is close."""
    by_fold = {fold(each): each for each in known}
    close = difflib.get_close_matches(fold(name), by_fold, n=1)
    return f"; did you mean {by_fold[close[0]]!r}?" if close else ""
