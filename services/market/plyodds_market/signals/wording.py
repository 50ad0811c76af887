"""What a contract asks, read from its words.

Every word must be known: a name, the event's, or one of the few in which a win is asked about.
So "last", "runner-up" and whatever else we have not thought of all leave a contract unmatched.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from plyodds_common.chess.names import fold
from plyodds_common.tournament.model import Rules
from plyodds_market.model.contracts import Contract, Listing


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WINNING = _any_of("win wins winner champion champions gold")
_FILLER = _any_of(
    "will who which the of in at on to be become is chess fide tournament championship event "
    "section title outright overall team country nation player"
)
_THE_REST = _any_of("another any all other others else someone anyone field")
_VERSUS = _any_of("v vs versus against")
_ON_A_GAME = _any_of("draw drawn a end ends beat beats defeat and with as white black result")
_MONTHS = _any_of("jan feb mar apr may jun jul aug sep oct nov dec")
# Words that tell an event or a game from its neighbours, with which it shares all others.
_OTHER_GAMES = _any_of("armageddon tiebreak playoff rapid blitz bullet freestyle 960 chess960")
_OTHER_EVENTS = _OTHER_GAMES | _any_of(
    "women girls junior senior challengers candidates qualifier cup swiss olympiad"
)
_PARTS_OF_AN_EVENT = _any_of("round game board day top last")
_SPELLINGS = {
    r"\b(finish(es)? (first|1st)( place)?|(first|1st) place|gold medal(ist|list)?)\b": "win",
    r"\bwom[ae]n( ?s)?\b": "women",
    r"\bmen( ?s)?\b": "open",
    r"\btie ?break\w*": "tiebreak",
    r"\bplay ?offs?\b": "playoff",
}
_YEAR, _ORDINAL = re.compile(r"(19|20)\d\d"), re.compile(r"\d+(st|nd|rd|th)")
_OCCASION = re.compile(r"\b(round|game) \d+\b|\b\d{4} \d\d \d\d\b")
_BEFORE_THE_EVENT = re.compile(r" [-–] ")  # as in "A vs. B - Candidates (Round 3)"


@dataclass(frozen=True)
class EventName:
    """What our event is called, and its rules if they are known."""

    text: str = ""
    rules: Rules | None = None

    @cached_property
    def words(self) -> frozenset[str]:
        rules = self.rules
        implied = [rules.format.replace("round-robin", ""), str(rules.year or "")] if rules else []
        return _words(self.text, *implied) - _PARTS_OF_AN_EVENT


def why_not_the_title(
    listing: Listing,
    contract: Contract,
    event: EventName,
    names: Iterable[str],
    field: Iterable[str],
) -> str | None:
    """`names` are the ways of writing whom it is on. In a match, the opponent may be named too."""
    said = _words(listing.title, contract.question)
    if not said:
        return None  # a file of books that only names teams
    said -= _words(*names) - event.words | _FILLER | (_THE_REST if contract.other else set())
    duel = event.rules is not None and event.rules.format == "match"
    asks = _WINNING | _VERSUS if duel else _WINNING
    if duel and _words(listing.title) & _VERSUS:
        both = _words(*field, *(each.label for each in listing.contracts))
        said -= (both | {word[0] for word in both}) & _words(listing.title)
    about = said - asks
    open_to_any = {
        word
        for kind in (_YEAR, _ORDINAL)
        if not any(map(kind.fullmatch, event.words))
        for word in filter(kind.fullmatch, about)
        if kind is _YEAR or len(about) > 1
    }
    if unknown := about - event.words - open_to_any - {"open"}:
        return _because_of(unknown, "this event's title")
    left_out = _words(event.text) & _OTHER_EVENTS - about
    if left_out and not all(map(_YEAR.fullmatch, about)):
        return f"it may be on another event, as it does not say {_quoted(left_out)}"
    return None if said & asks else "it does not ask who wins"


def why_not_the_result(
    listing: Listing, contract: Contract, event: EventName, names: Iterable[str]
) -> str | None:
    """The players and the round find a game, so its event may go by any name."""
    question, *its_event = _BEFORE_THE_EVENT.split(listing.title, maxsplit=1)
    its_words = _words(*its_event)
    said = _words(_OCCASION.sub("", fold(f"{question} {contract.question}")))
    known = _WINNING | _FILLER | _VERSUS | _ON_A_GAME | _words(*names) | its_words
    unknown = {word for word in said - known if word[:3] not in _MONTHS and not word.isdigit()}
    unknown = (unknown | its_words & _OTHER_GAMES) - event.words
    return _because_of(unknown, "the game's result") if unknown else None


def _words(*texts: str) -> frozenset[str]:
    text = fold(" ".join(texts))
    for pattern, usual in _SPELLINGS.items():
        text = re.sub(pattern, usual, text)
    return frozenset(text.split())


def _because_of(unknown: Iterable[str], subject: str) -> str:
    return f"it may not be on {subject}, as it says {_quoted(unknown)}"


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(f"'{word}'" for word in sorted(words))
