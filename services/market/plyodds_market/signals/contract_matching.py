"""Which team, player or game each contract pays on. In doubt, a contract stays unmatched."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.tournament.model import Result
from plyodds_market.model.contracts import Contract, Listing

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
_NOT_THE_TITLE = re.compile(r"\b(top \d+|podium|silver|bronze|(?<!gold )medals?|round \d+)\b")
_HEAD_TO_HEAD = re.compile(r"\bvs?\b")


@dataclass(frozen=True)
class Fixture:
    """A game, as the broadcast has it."""

    game: str
    round: int
    white: str
    black: str
    day: date  # of its first move; until then, of the last news of it
    started: bool = False


@dataclass(frozen=True)
class OnTitle:
    teams: tuple[str, ...]


@dataclass(frozen=True)
class OnGame:
    game: str
    result: Result


@dataclass
class Matched:
    targets: dict[Contract, OnTitle | OnGame] = field(default_factory=dict)
    unmatched: dict[Contract, str] = field(default_factory=dict)  # with the reason


class Names:
    """Compares the market's names with ours."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = {fold(theirs): ours for theirs, ours in aliases.items()}

    def among(self, label: str, names: Collection[str]) -> list[str]:
        """The same words in any order; failing that, with some cut to their initials."""
        words = self._words(label)
        exact = [name for name in names if _words(name) == words]
        return exact or [name for name in names if _abbreviates(words, _words(name))]

    def could_be(self, label: str, name: str) -> bool:
        """Looser, for where the opponent must fit too: a surname will do."""
        theirs, ours = self._words(label), _words(name)
        shorter, longer = sorted((set(theirs), set(ours)), key=len)
        within = shorter <= longer and any(len(word) > 1 for word in shorter)
        return within or _abbreviates(theirs, ours)

    def _words(self, label: str) -> tuple[str, ...]:
        return _words(self._aliases.get(_folded(label), label))


def match_winner(listing: Listing, teams: Collection[str], names: Names) -> Matched:
    matched = Matched()
    if reason := _why_not_the_title(listing, teams):
        return Matched({}, {each: reason for each in listing.contracts if each.active})
    named = [contract for contract in listing.contracts if not contract.other]
    found = {contract: names.among(contract.label, teams) for contract in named}
    claims = Counter(team for fits in found.values() if len(fits) == 1 for team in fits)
    for contract, fits in found.items():
        if len(fits) == 1 and claims[fits[0]] == 1:
            matched.targets[contract] = OnTitle((fits[0],))
        elif len(fits) == 1:
            matched.unmatched[contract] = f"another contract is also on {fits[0]}"
        elif fits:
            matched.unmatched[contract] = f"it could be {' or '.join(fits)}"
        elif contract.active:  # else it is a placeholder
            hint = suggestion(contract.label, teams)
            matched.unmatched[contract] = f"no team or player has this name{hint}"
    unknown = [contract.label for contract in matched.unmatched if contract.payout != 0]
    for contract in listing.contracts:
        if contract.other and unknown:
            matched.unmatched[contract] = f"whom it covers depends on {', '.join(unknown)}"
        elif contract.other:
            matched.targets[contract] = OnTitle(tuple(t for t in teams if t not in claims))
    return matched


def match_game(listing: Listing, fixtures: Iterable[Fixture], names: Names) -> Matched:
    """By both players' names. Their order in the title says nothing certain about colours."""
    players = [contract for contract in listing.contracts if not contract.draw]
    met = [
        (fixture, white, black)
        for fixture in (fixtures if len(players) == 2 else ())
        for white, black in (players, players[::-1])
        if names.could_be(white.label, fixture.white) and names.could_be(black.label, fixture.black)
    ]
    fits = [each for each in met if _same_occasion(listing, *each)]
    if len(fits) == 1:
        fixture, white, black = fits[0]
        results: dict[Contract, Result] = {white: "1-0", black: "0-1"}
        return Matched(
            {c: OnGame(fixture.game, results.get(c, "1/2-1/2")) for c in listing.contracts}
        )
    if not met and not listing.chosen:
        return Matched()  # another tournament's
    reason = "no game between these players is known"
    if met:
        reason = "it could be several games" if fits else "their game is of another round or day"
    return Matched({}, dict.fromkeys(listing.contracts, reason))


def _same_occasion(listing: Listing, fixture: Fixture, white: Contract, black: Contract) -> bool:
    """Two players may meet again: with colours reversed, the next day, or in another event."""
    days_apart = abs((listing.day - fixture.day).days) if listing.day else None
    if listing.round is not None:
        recent = days_apart is not None and days_apart <= 1
        return listing.round == fixture.round and (listing.chosen or recent)
    if white.colour == "black" or black.colour == "white":
        return False
    return listing.chosen if days_apart is None else fixture.started and days_apart == 0


def _why_not_the_title(listing: Listing, teams: Collection[str]) -> str | None:
    title = fold(listing.title)
    head_to_head = _HEAD_TO_HEAD.search(title) and (len(teams) != 2 or listing.round is not None)
    if head_to_head or _NOT_THE_TITLE.search(title):
        return "its event is neither on the winner nor on a game with a draw contract"
    return None


_folded = lru_cache(maxsize=2**13)(fold)


@lru_cache(maxsize=2**13)
def _words(name: str) -> tuple[str, ...]:
    folded = _folded(name)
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
