"""Which team, player or game each contract pays on. In doubt, a contract stays unmatched."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.tournament.model import Result
from plyodds_market.model.contracts import Contract, Listing
from plyodds_market.signals.wording import EventName, why_not_the_result, why_not_the_title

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
    """A contract that pays if any of these teams wins the event."""

    teams: tuple[str, ...]


@dataclass(frozen=True)
class OnGame:
    """A contract that pays on one result of one game."""

    game: str
    result: Result


@dataclass
class Matched:
    """A listing's contracts: what each pays on, or why we cannot tell."""

    targets: dict[Contract, OnTitle | OnGame] = field(default_factory=dict)
    unmatched: dict[Contract, str] = field(default_factory=dict)


class ContractMatcher:
    """Matches contracts by what they ask and whom they name, or as the event file maps them."""

    def __init__(self, aliases: Mapping[str, str], mapped: Mapping[str, str]) -> None:
        self._aliases = {fold(theirs): ours for theirs, ours in aliases.items()}
        self._mapped = {fold(theirs): ours for theirs, ours in mapped.items() if fold(theirs)}

    def on_title(self, listing: Listing, teams: Collection[str], event: EventName) -> Matched:
        matched, found = Matched(), {}
        for contract in listing.contracts:
            given = self._given(contract.asset, contract.question).removeprefix("win:")
            fits = [] if contract.other else self._among(given or contract.label, teams, event)
            names = [contract.label, *_spellings(fits)]
            vouched_for = given or self._given(listing.slug, listing.title) == "win"
            why = None if vouched_for else why_not_the_title(listing, contract, event, names, teams)
            if why and contract.active:
                matched.unmatched[contract] = f"{why}; see `contracts` in the event file"
            elif not why:
                found[contract] = fits
        claims = Counter(team for fits in found.values() if len(fits) == 1 for team in fits)
        for contract, fits in found.items():
            if len(fits) == 1 and claims[fits[0]] == 1:
                matched.targets[contract] = OnTitle((fits[0],))
            elif len(fits) == 1:
                matched.unmatched[contract] = f"another contract is also on {fits[0]}"
            elif fits:
                matched.unmatched[contract] = f"it could be {' or '.join(fits)}"
            elif contract.active and not contract.other:  # else it is a placeholder
                hint = suggestion(contract.label, teams)
                matched.unmatched[contract] = f"no team or player has this name{hint}"
        unknown = [contract.label for contract in matched.unmatched if contract.payout != 0]
        for contract in found:
            if contract.other and unknown:
                matched.unmatched[contract] = f"whom it covers depends on {', '.join(unknown)}"
            elif contract.other:
                matched.targets[contract] = OnTitle(tuple(t for t in teams if t not in claims))
        return matched

    def on_game(self, listing: Listing, fixtures: Iterable[Fixture], event: EventName) -> Matched:
        """By both players' names. Their order in the title says nothing certain about colours."""
        players = [contract for contract in listing.contracts if not contract.draw]
        met = [
            (fixture, white, black)
            for fixture in (fixtures if len(players) == 2 else ())
            for white, black in (players, players[::-1])
            if self.could_be(white.label, fixture.white)
            and self.could_be(black.label, fixture.black)
        ]
        fits = [each for each in met if _same_occasion(listing, *each)]
        if not met and not listing.chosen:
            return Matched()  # another tournament's
        why: str | None = "no game between these players is known"
        if met:
            why = "it could be several games" if fits else "their game is of another round or day"
        if len(fits) == 1:
            fixture, white, black = fits[0]
            names = (fixture.white, fixture.black, white.label, black.label)
            doubts = (why_not_the_result(listing, each, event, names) for each in listing.contracts)
            why = next(filter(None, doubts), None)
            if not why or self._given(listing.slug, listing.title) == "game":
                results: dict[Contract, Result] = {white: "1-0", black: "0-1"}
                return Matched(
                    {c: OnGame(fixture.game, results.get(c, "1/2-1/2")) for c in listing.contracts}
                )
        return Matched({}, dict.fromkeys(listing.contracts, why or ""))

    def could_be(self, label: str, name: str) -> bool:
        """A loose fit, for where the opponent must fit too: a surname will do."""
        theirs, ours = self._words(label), _words(name)
        shorter, longer = sorted((set(theirs), set(ours)), key=len)
        within = shorter <= longer and any(len(word) > 1 for word in shorter)
        return within or _abbreviates(theirs, ours)

    def _among(self, label: str, names: Collection[str], event: EventName) -> list[str]:
        """The same words in any order; failing that, with initials, or without a middle name."""
        words, people = self._words(label), event.rules is not None and not event.rules.has_teams
        exact = [name for name in names if _words(name) == words]
        return exact or [
            name
            for name in names
            if _abbreviates(words, _words(name))
            or ((people or "," in name) and _shortens(words, name))
        ]

    def _given(self, *keys: str) -> str:
        return next((self._mapped[key] for key in map(_folded, keys) if key in self._mapped), "")

    def _words(self, label: str) -> tuple[str, ...]:
        return _words(self._aliases.get(_folded(label), label))


def _same_occasion(listing: Listing, fixture: Fixture, white: Contract, black: Contract) -> bool:
    """Two players may meet again: with colours reversed, the next day, or in another event."""
    days_apart = abs((listing.day - fixture.day).days) if listing.day else None
    if listing.round is not None:
        recent = days_apart is not None and days_apart <= 1
        return listing.round == fixture.round and (listing.chosen or recent)
    if white.colour == "black" or black.colour == "white":
        return False
    return listing.chosen if days_apart is None else fixture.started and days_apart == 0


def _spellings(names: Iterable[str]) -> Iterator[str]:
    for name in names:
        yield from next((each for each in _SAME_COUNTRY if _folded(name) in each), (name,))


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


def _shortens(words: tuple[str, ...], name: str) -> bool:
    """As `Hans Niemann` does `Niemann, Hans Moke`: two names or more, with a surname among them."""
    surnames = _words(name.partition(",")[0])
    return len(words) > 1 and set(words) < set(_words(name)) and not set(words).isdisjoint(surnames)
