"""Which bet each listed contract is. In doubt, a contract stays unmatched."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from plyodds_common.chess.names import fold, suggestion
from plyodds_common.contracts import Bet
from plyodds_common.mapped_contracts import ON_A_RESULT, mapped_bet
from plyodds_common.messages.trading import POLYMARKET
from plyodds_common.tournament.model import Result, Rules
from plyodds_market.model.contracts import Contract, Fee, Listing
from plyodds_market.signals.entrant_names import EntrantNames, spellings
from plyodds_market.signals.phrases import Phrase
from plyodds_market.signals.wording import (
    EventName,
    UnrecognisedError,
    asked,
    check_result,
    check_words,
    shared_rule,
)

NO_TITLE_ODDS = "there are no title odds yet"
UNKNOWN_NAME = "no team or player has this name"
ON_PLACES = ("win", "top", "place", "last", "ahead")

_SEE_THE_FILE = "; see `contracts` in the event file"


@dataclass(frozen=True)
class Fixture:
    """A game, as the broadcast has it; or with no `game`, a match between two teams."""

    game: str
    round: int
    white: str
    black: str
    day: date  # of its first move; until then, of the last news of it
    started: bool = False

    def bet(self, result: Result) -> Bet:
        if self.game:
            return Bet(kind="game", game=self.game, result=result)
        names = (self.black, self.white) if result == "0-1" else (self.white, self.black)
        return Bet(kind="match", names=names, number=self.round, drawn=result == "1/2-1/2")


@dataclass(frozen=True, slots=True)
class Outcome:
    """A contract, under the name that we publish."""

    name: str
    listing: Listing
    contract: Contract
    fee: Fee
    target: Bet | None
    why_unmatched: str | None = None


@dataclass
class Matched:
    """A listing's contracts: what each pays on, or why we cannot tell."""

    targets: dict[Contract, Bet] = field(default_factory=dict)
    unmatched: dict[Contract, str] = field(default_factory=dict)


class ContractMatcher:
    """Matches contracts by what they ask and whom they name, or as the event file maps them."""

    def __init__(self, aliases: Mapping[str, str], mapped: Mapping[str, str]) -> None:
        self.names = EntrantNames(aliases)
        self._mapped = {fold(theirs): ours for theirs, ours in mapped.items() if fold(theirs)}
        self._maps_games = any(text.lower().startswith("game") for text in mapped.values())
        self._known: dict[str, tuple[object, Matched]] = {}  # by slug, with what it rests on

    def outcomes(
        self,
        listings: Iterable[Listing],
        event: EventName,
        teams: Collection[str],
        fixtures: Collection[Fixture],
        usual_fee: Fee,
    ) -> dict[str, Outcome]:
        """Every contract that concerns us, by name. A bare name is Polymarket's, on the title."""
        outcomes: dict[str, Outcome] = {}
        taken: set[str] = set()
        for listing in listings:
            grounds = listing, event, teams, (listing.is_game or self._maps_games) and fixtures
            if self._known.get(listing.slug, (None,))[0] != grounds:
                self._known[listing.slug] = grounds, self.match(listing, event, teams, fixtures)
            matched = self._known[listing.slug][1]
            for contract in listing.contracts:
                target, why = matched.targets.get(contract), matched.unmatched.get(contract)
                if not (target or why or listing.chosen) or not (contract.active or target):
                    continue
                name = contract.label
                if listing.is_game:
                    name = f"{listing.title}: {'Draw' if contract.draw else name}"
                bare = listing.venue == POLYMARKET and name not in taken
                taken.add(name if bare else "")
                if not bare or (target and target.kind != "win" and not listing.is_game):
                    name = f"{name} ({contract.asset})"
                fee = contract.fee or usual_fee
                outcomes[name] = Outcome(name, listing, contract, fee, target, why)
        return outcomes

    def match(
        self,
        listing: Listing,
        event: EventName,
        teams: Collection[str],
        fixtures: Collection[Fixture] = (),
    ) -> Matched:
        given = {c: text for c in listing.contracts if (text := self._given(c.asset, c.question))}
        if listing.is_game and not given.keys() >= set(listing.contracts):
            return self._on_result(listing, fixtures, event)
        if not (teams or listing.is_game):
            return Matched({}, dict.fromkeys(listing.contracts, NO_TITLE_ODDS))
        matched, for_all = Matched(), self._given(listing.slug, listing.title)
        for contract in listing.contracts:
            text = given.get(contract) or ("" if for_all in ON_A_RESULT else for_all)
            try:
                if text:
                    bet = self._as_mapped(text, contract, event, teams, fixtures)
                else:
                    bet = self._as_worded(listing, contract, event, teams)
                matched.targets[contract] = _as_settled(bet, contract, event, bool(text))
            except UnrecognisedError as why:
                if contract.active:  # else it is a placeholder
                    matched.unmatched[contract] = str(why)
        _refuse_repeats(matched)
        _fill_in_the_rest(matched, teams)
        return matched

    def _as_worded(
        self, listing: Listing, contract: Contract, event: EventName, teams: Collection[str]
    ) -> Bet:
        try:
            phrase = asked(listing, contract, event)
            labels = self._labels(phrase, listing, contract, event, teams)
            fits = (name for label in labels for name in self._fits(label, event, teams))
            names = [*labels, *spellings(fits), *[contract.label] * contract.other]
            check_words(phrase.kind, listing, contract, event, names, teams)
        except UnrecognisedError as why:
            raise UnrecognisedError(f"{why}{_SEE_THE_FILE}") from why
        whom = tuple(self._one(label, event, teams) for label in labels)
        if len(set(whom)) < len(whom):
            raise UnrecognisedError(f"it names {whom[0]} twice")
        return Bet(kind=phrase.kind, names=whom, number=phrase.number, score=phrase.score)

    def _labels(
        self,
        phrase: Phrase,
        listing: Listing,
        contract: Contract,
        event: EventName,
        teams: Collection[str],
    ) -> list[str]:
        """The venue's names for those whom a contract is on."""
        if contract.other and phrase.kind != "win":
            raise UnrecognisedError("more than one of those whom it covers could make it pay")
        if phrase.kind == "win":
            return [] if contract.other else [contract.label]
        own = self._fits(contract.label, event, teams)
        if phrase.kind == "playoff" or (phrase.score and len(set(phrase.score)) == 1):
            if own:
                raise UnrecognisedError("it asks about the event, and yet names a player")
            return []
        if phrase.score and phrase.score[0] < phrase.score[1]:
            raise UnrecognisedError("it does not give the winner's score first")
        if phrase.rival:
            if own and own != self._fits(phrase.subject, event, teams):
                raise UnrecognisedError("its question is about somebody else")
            return [phrase.subject, phrase.rival]
        if phrase.kind not in ("ahead", "match"):
            return [contract.label if own else phrase.subject or contract.label]
        others = [each.label for each in listing.contracts if each != contract]
        if len(others) != 1:
            raise UnrecognisedError("it does not say who the rival is")
        return [contract.label, *others]

    def _as_mapped(
        self,
        text: str,
        contract: Contract,
        event: EventName,
        teams: Collection[str],
        fixtures: Collection[Fixture],
    ) -> Bet:
        if text in ON_A_RESULT:
            raise UnrecognisedError(f"{text!r} is for a whole listing of three results")
        bet = mapped_bet(text)
        if bet.kind == "game":
            return self._mapped_game(bet, fixtures)
        labels = bet.names
        if ":" not in text and bet.kind != "playoff":
            if contract.other and bet.kind != "win":
                raise UnrecognisedError("more than one of those whom it covers could make it pay")
            labels = () if contract.other else (contract.label,)
        whom = [self._one(label, event, teams) for label in labels]
        if len(set(whom)) < len(whom):
            raise UnrecognisedError(f"it names {whom[0]} twice")
        return Bet.model_validate(dict(bet) | {"names": whom})

    def _mapped_game(self, bet: Bet, fixtures: Iterable[Fixture]) -> Bet:
        found = []
        for fixture in (each for each in fixtures if each.game):
            orders: dict[Result, tuple[str, str]] = {
                "1-0": (fixture.white, fixture.black),
                "0-1": (fixture.black, fixture.white),
            }
            found += [bet] * (bet.game == fixture.game)
            for result, players in orders.items() if bet.names else ():
                met = all(map(self.names.could_be, bet.names, players))
                if met and bet.number in (None, fixture.round):
                    found.append(fixture.bet("1/2-1/2" if bet.drawn else result))
        if len(found) != 1:
            raise UnrecognisedError(
                "it could be several games" if found else "no such game is known"
            )
        return found[0]

    def _on_result(
        self, listing: Listing, fixtures: Iterable[Fixture], event: EventName
    ) -> Matched:
        """By both sides' names. Their order in the title says nothing certain about colours."""
        sides = [contract for contract in listing.contracts if not contract.draw]
        met = [
            (fixture, white, black)
            for fixture in (fixtures if len(sides) == 2 else ())
            for white, black in (sides, sides[::-1])
            if self._plays(white.label, fixture.white, fixture)
            and self._plays(black.label, fixture.black, fixture)
        ]
        met = [each for each in met if not each[0].game] or met  # players' names fit more loosely
        if not met and not listing.chosen:
            return Matched()  # another tournament's
        try:
            fixture, white, black = _the_occasion(listing, met)
            names = [*spellings((fixture.white, fixture.black)), white.label, black.label]
            vouched_for = self._given(listing.slug, listing.title) in ON_A_RESULT
            for contract in () if vouched_for else listing.contracts:
                check_result(listing, contract, event, names, teams=not fixture.game)
        except UnrecognisedError as why:
            return Matched({}, dict.fromkeys(listing.contracts, str(why)))
        results: dict[Contract, Result] = {white: "1-0", black: "0-1"}
        return Matched({c: fixture.bet(results.get(c, "1/2-1/2")) for c in listing.contracts})

    def _plays(self, label: str, name: str, fixture: Fixture) -> bool:
        if fixture.game:
            return self.names.could_be(label, name)
        return bool(self.names.among(label, [name], people=False))

    def _fits(self, label: str, event: EventName, teams: Collection[str]) -> list[str]:
        fits = self.names.among(label, teams, event.of_people)
        if not fits and event.is_duel:  # of two players, a surname tells which
            return [name for name in teams if self.names.is_part(label, name)]
        return fits

    def _one(self, label: str, event: EventName, teams: Collection[str]) -> str:
        fits = self._fits(label, event, teams)
        if len(fits) > 1:
            raise UnrecognisedError(f"it could be {' or '.join(fits)}")
        if not fits:
            raise UnrecognisedError(f"{UNKNOWN_NAME}{suggestion(label, teams)}")
        return fits[0]

    def _given(self, *keys: str) -> str:
        return next((self._mapped[key] for key in map(fold, keys) if key in self._mapped), "")


def may_be_shared(bet: Bet, rules: Rules | None) -> bool:
    """Whether the event's rules can leave entrants level in a place on which the bet turns."""
    if bet.kind not in ON_PLACES or rules is None or bet.on_points:
        return bet.kind in ON_PLACES
    last = rules.plan[-1]
    played_off = last.kind == "knock-out" and (
        last.entrants != "level" or last.if_level == (2, 512)
    )
    return not (rules.has_teams or "lots" in last.tiebreaks or (bet.kind == "win" and played_off))


def _as_settled(bet: Bet, contract: Contract, event: EventName, vouched_for: bool) -> Bet:
    """With the venue's rule for shared places, where there can be any and the user gave none."""
    if bet.shared != "lots" or not may_be_shared(bet, event.rules):
        return bet
    rule = shared_rule(contract)
    if rule is None and bet.kind != "win" and not vouched_for:
        raise UnrecognisedError(f"its rule for a shared place is not one we know{_SEE_THE_FILE}")
    return bet.model_copy(update={"shared": rule or "lots"})


def _refuse_repeats(matched: Matched) -> None:
    claims = Counter(matched.targets.values())
    for contract, bet in list(matched.targets.items()):
        if claims[bet] > 1 and not contract.other:
            whom = bet.names[0] if bet.kind == "win" else bet
            matched.unmatched[contract] = f"another contract is also on {whom}"
            del matched.targets[contract]


def _fill_in_the_rest(matched: Matched, teams: Collection[str]) -> None:
    """A contract on anyone else covers those whom the listing's others do not name."""
    unknown = [contract.label for contract in matched.unmatched if contract.payout != 0]
    listed = {name for bet in matched.targets.values() for name in bet.names}
    for contract, bet in list(matched.targets.items()):
        if bet.kind == "win" and not bet.names and unknown:
            matched.unmatched[contract] = f"whom it covers depends on {', '.join(unknown)}"
            del matched.targets[contract]
        elif bet.kind == "win" and not bet.names:
            rest = tuple(sorted(set(teams) - listed))
            matched.targets[contract] = bet.model_copy(update={"names": rest})


def _the_occasion(
    listing: Listing, met: Sequence[tuple[Fixture, Contract, Contract]]
) -> tuple[Fixture, Contract, Contract]:
    fits = [each for each in met if _same_occasion(listing, *each)]
    if not met:
        raise UnrecognisedError("no game between these players is known")
    if len(fits) != 1:
        raise UnrecognisedError(
            "it could be several games" if fits else "their game is of another round or day"
        )
    return fits[0]


def _same_occasion(listing: Listing, fixture: Fixture, white: Contract, black: Contract) -> bool:
    """Two players may meet again: with colours reversed, the next day, or in another event."""
    days_apart = abs((listing.day - fixture.day).days) if listing.day else None
    if listing.round is not None:
        recent = days_apart is not None and days_apart <= 1
        return listing.round == fixture.round and (listing.chosen or recent)
    if white.colour == "black" or black.colour == "white":
        return False
    return listing.chosen if days_apart is None else fixture.started and days_apart == 0
