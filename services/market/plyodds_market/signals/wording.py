"""What a contract asks, read from its words.

Every word must be known: a name, the event's, or one of the few in which its kind of bet is asked
about. So whatever we have not thought of leaves a contract unmatched.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from plyodds_common.contracts import BetKind, SharedRule
from plyodds_common.tournament.model import Rules
from plyodds_market.model.contracts import Contract, Listing
from plyodds_market.signals.phrases import Phrase, plain, read_phrases


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WINNING = _any_of("win wins winner champion champions gold")
_FILLER = _any_of(
    "will who which the of in at on to be become is chess fide tournament championship event "
    "section title outright overall team country nation player"
)
_THE_REST = _any_of("another any all other others else someone anyone field")
_VERSUS = _any_of("v vs versus against")
_ON_A_GAME = _any_of("draw drawn tie a end ends beat beats defeat and with as white black result")
_FINISHING = _any_of("a finish finishes finisher finishers finishing take takes")
_GOES_WITH: dict[BetKind, frozenset[str]] = {
    "win": _WINNING,
    "top": _FINISHING | {"top"},
    "place": _FINISHING,
    "last": _FINISHING,
    "ahead": _FINISHING | _VERSUS | {"head"},
    "points": _any_of("score scores total points finish finishes with"),
    "playoff": _any_of("playoff tiebreak winner match yes"),
    "score": _any_of("win wins by exact correct final score match end ends"),
    "reach": frozenset(),
    "match": _VERSUS | {"match"},
}
_MONTHS = _any_of("jan feb mar apr may jun jul aug sep oct nov dec")
# Words that tell an event or a game from its neighbours, with which it shares all others.
_OTHER_GAMES = _any_of("armageddon tiebreak playoff rapid blitz bullet freestyle 960 chess960")
_OTHER_EVENTS = _OTHER_GAMES | _any_of(
    "women girls junior senior challengers candidates qualifier cup swiss olympiad"
)
_PARTS_OF_AN_EVENT = _any_of("round game board day top last")
_YEAR, _ORDINAL = re.compile(r"(19|20)\d\d"), re.compile(r"\d+(st|nd|rd|th)")
_OCCASION = re.compile(r"\b(round|game) \d+\b|\b\d{4} \d\d \d\d\b")
_BEFORE_THE_EVENT = re.compile(r" [-–] ")  # as in "A vs. B - Candidates (Round 3)"

_SENTENCE_END = re.compile(r"(?<=[.?!;])\s+|\n")
_ON_SHARING = re.compile(
    r"\b(tie[sd]?\b(?![ -]?break)|shar(e|ed|es|ing)\b|dead[ -]heat|co-?(champion|winner)|joint"
    r"|multiple (players|teams|participants|countries|winners))"
)
_SHARED_RULES: dict[SharedRule, re.Pattern[str]] = {
    "alphabetical": re.compile(r"alphabetical"),
    "split": re.compile(r"1 ?/ ?[n(]|dead[ -]heat|split|divided|50[-/]50"),
    "all": re.compile(r"including ties|ties included|\b(all|each|both)\b.* resolves? to \W?yes"),
    "none": re.compile(r"\b(all|each|both)\b.* resolves? to \W?no\b"),
}
_BY_THE_EVENTS_RULES = re.compile(r"tie[ -]?break|play[ -]?off")


class UnrecognisedError(Exception):
    """Why a contract cannot be matched, in words for the user."""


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

    @property
    def of_people(self) -> bool:
        return self.rules is not None and not self.rules.has_teams

    @property
    def is_duel(self) -> bool:
        rules = self.rules
        return rules is not None and (rules.format == "match" or rules.plan[0].ends_when_decided)

    @property
    def has_knock_out(self) -> bool:
        plan = self.rules.plan if self.rules else ()
        return any(stage.kind == "knock-out" and stage.entrants != "level" for stage in plan)


def asked(listing: Listing, contract: Contract, event: EventName) -> Phrase:
    """The one thing that a contract asks. With none of the phrases, that is who wins."""
    texts = (contract.question, contract.label, listing.title)
    phrases = [phrase for text in texts for phrase in read_phrases(text)[0]]
    if len({(each.kind, each.number, each.score) for each in phrases}) > 1:
        raise UnrecognisedError("it asks more than one thing")
    if len({(each.subject, each.rival) for each in phrases if each.rival}) > 1:
        raise UnrecognisedError("its question and its title name different pairs")
    phrase = max(phrases, key=lambda p: (bool(p.rival), bool(p.subject)), default=Phrase("win"))
    if phrase.kind in ("reach", "match") and not event.has_knock_out:
        raise UnrecognisedError("it is on a knock-out, and this event has none")
    if phrase.kind == "score" and not event.is_duel:
        raise UnrecognisedError("it is on a score, and this event is not one match")
    if phrase.kind == "points" and not (event.of_people or phrase.match_points):
        raise UnrecognisedError("it does not say that match points are meant")
    if phrase.kind == "playoff" and "tiebreak" in _words(*texts) and not event.is_duel:
        raise UnrecognisedError("by a tie-break it may not mean a play-off")
    return phrase


def check_words(
    kind: BetKind,
    listing: Listing,
    contract: Contract,
    event: EventName,
    names: Iterable[str],
    field: Iterable[str],
) -> None:
    """`names` are the ways of writing whom it is on. In a match, the opponent may be named too."""
    if not _words(listing.title, contract.question):
        return  # a file of books that only names teams
    texts = (listing.title, contract.question, contract.label)
    said = _words(*(read_phrases(text)[1] for text in texts))
    said -= _words(*names) - event.words | _FILLER | (_THE_REST if contract.other else set())
    asks = _GOES_WITH[kind] | (_VERSUS if event.is_duel else set())
    if event.is_duel and _words(listing.title) & _VERSUS:
        labels = (each.label for each in listing.contracts if kind == "win")
        both = _words(*field, *labels)
        said -= (both | {word[0] for word in both}) & _words(listing.title)
    _check_event(said - asks, event, "this event's title" if kind == "win" else "what it seems")
    if kind == "win" and not said & asks:
        raise UnrecognisedError("it does not ask who wins")


def check_result(
    listing: Listing, contract: Contract, event: EventName, names: Iterable[str], teams: bool
) -> None:
    """The players and the round find a game, so its event may go by any name.

    Two teams may meet in another section too, so their match must be of our event.
    """
    question, *its_event = _BEFORE_THE_EVENT.split(listing.title, maxsplit=1)
    its_words = _words(_OCCASION.sub("", plain(" ".join(its_event))))
    said = _words(_OCCASION.sub("", plain(f"{question} {contract.question}")))
    known = _WINNING | _FILLER | _VERSUS | _ON_A_GAME | _words(*names)
    unknown = {word for word in said - known if word[:3] not in _MONTHS and not word.isdigit()}
    if teams:
        _check_event((unknown | its_words) - _FILLER - {"match"}, event, "the match's result")
    elif unknown := (unknown - its_words | its_words & _OTHER_GAMES) - event.words:
        raise _because_of(unknown, "the game's result")


def shared_rule(contract: Contract) -> SharedRule | None:
    """How its words settle a shared place: by "lots" if they are silent; None if we cannot tell."""
    text = f"{contract.question}\n{contract.rules}".lower()
    sentences = [each for each in _SENTENCE_END.split(text) if _ON_SHARING.search(each)]
    rules = {
        next((rule for rule, words in _SHARED_RULES.items() if words.search(sentence)), None)
        for sentence in sentences
    } - {None}
    if not rules and all(map(_BY_THE_EVENTS_RULES.search, sentences)):
        return "lots"
    return rules.pop() if len(rules) == 1 else None


def _check_event(about: set[str] | frozenset[str], event: EventName, subject: str) -> None:
    """`about` are the words that can only be there to name an event."""
    open_to_any = {
        word
        for kind in (_YEAR, _ORDINAL)
        if not any(map(kind.fullmatch, event.words))
        for word in filter(kind.fullmatch, about)
        if kind is _YEAR or len(about) > 1
    }
    if unknown := about - event.words - open_to_any - {"open"}:
        raise _because_of(unknown, subject)
    left_out = _words(event.text) & _OTHER_EVENTS - about
    if left_out and not all(map(_YEAR.fullmatch, about)):
        raise UnrecognisedError(
            f"it may be on another event, as it does not say {_quoted(left_out)}"
        )


def _words(*texts: str) -> frozenset[str]:
    return frozenset(word for text in texts for word in plain(text).split())


def _because_of(unknown: Iterable[str], subject: str) -> UnrecognisedError:
    return UnrecognisedError(f"it may not be on {subject}, as it says {_quoted(unknown)}")


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(f"'{word}'" for word in sorted(words))
