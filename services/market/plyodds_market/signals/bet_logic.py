"""What logic alone says of how several contracts pay together.

It is a set of linear limits that every way of playing the event out must keep. A limit that is
left out can only hide a sure profit, so each is stated only where no settlement rule can break it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from plyodds_common.contracts import Bet
from plyodds_common.tournament.model import Rules
from plyodds_market.signals.contract_matching import ON_PLACES, Outcome, may_be_shared

_CENT = 0.01  # a split dollar is rounded down
_TITLE = Bet(kind="win")

Sum = Mapping[Hashable, float]  # multiples of quantities, each of which lies between 0 and 1


@dataclass(frozen=True)
class Limit:
    """A sum that is at most `most`. A contract's payout is the quantity that bears its name."""

    terms: Sum
    most: float


@dataclass(frozen=True)
class _Among:
    """An entrant's share of the first so many places, with shared places split evenly."""

    name: str
    places: int


def limits(outcomes: Iterable[Outcome], rules: Rules | None, entrants: int) -> list[Limit]:
    logic = _Logic(rules, entrants)
    exclusive: defaultdict[str, list[str]] = defaultdict(list)
    for each in outcomes:
        if each.target:
            logic.add(each.name, each.target)
            exclusive[each.listing.slug] += [each.name] * each.listing.exclusive
    one_pays = (Limit(dict.fromkeys(names, 1), 1) for names in exclusive.values() if names)
    return [*logic.finish(), *one_pays]


class _Logic:
    def __init__(self, rules: Rules | None, entrants: int) -> None:
        self._rules, self._entrants = rules, entrants
        self._one_winner = not may_be_shared(_TITLE, rules)
        self._limits: list[Limit] = []
        self._among: set[_Among] = set()
        self._bets: dict[Bet, None] = {}  # those that pay alike wherever they are listed

    def add(self, name: str, bet: Bet) -> None:
        shared = may_be_shared(bet, self._rules)
        if not shared:
            bet = bet.model_copy(update={"shared": "lots"})
        if not shared or bet.shared in ("all", "none"):
            self._bets[bet] = None
            self._equal({name: 1}, {bet: 1})
        if bet.kind in ON_PLACES and not bet.on_points:
            self._add_places({name: 1}, bet, shared)

    def finish(self) -> list[Limit]:
        self._add_ladders()
        self._add_results()
        self._add_rivals()
        by_places, by_name = defaultdict(list), defaultdict(list)
        for each in sorted(self._among, key=lambda each: (each.places, each.name)):
            by_places[each.places].append(each)
            by_name[each.name].append(each)
        for places, holders in by_places.items():
            unnamed = self._entrants - len(holders)
            self._limits.append(Limit(dict.fromkeys(holders, 1), places))
            self._limits.append(Limit(dict.fromkeys(holders, -1), unnamed - places))
        for own in by_name.values():
            self._rising(own)
        return self._limits

    def _add_places(self, payout: Sum, bet: Bet, shared: bool) -> None:
        if self._one_winner and bet.kind in ("top", "ahead"):
            self._at_most(self._top(bet.names[0], 1), payout)
        if bet.kind == "ahead":
            return
        evenly, rule = self._evenly(bet), bet.shared
        if not shared or rule in ("split", "none"):
            self._at_most(payout, evenly)
        if not shared or (rule == "all" and bet.kind != "place" and len(bet.names) == 1):
            self._at_most(evenly, payout)
        elif rule == "split" and bet.kind == "win" and len(bet.names) == 1:
            self._at_most(evenly, payout, _CENT)

    def _evenly(self, bet: Bet) -> Sum:
        """What it would pay if shared places were split."""
        if bet.kind == "win":
            return {among: 1 for name in bet.names for among in self._top(name, 1)}
        name, place = bet.names[0], int(bet.number or self._entrants)
        above = {} if bet.kind == "top" else self._top(name, place - 1)
        return {**self._top(name, place), **dict.fromkeys(above, -1)}

    def _top(self, name: str, places: int) -> Sum:
        self._among.add(among := _Among(name, places))
        return {among: 1}

    def _add_ladders(self) -> None:
        """More points, or a later round, pay only if the lesser feat does."""
        ladders, rounds = defaultdict(list), defaultdict(list)
        for bet in self._of_kind("points", "reach"):
            ladders[bet.kind, bet.names[0]].append(bet)
        last = self._rules.plan[-1] if self._rules else None
        ends_in_a_final = last and last.kind == "knock-out" and last.entrants != "level"
        for (kind, name), bets in ladders.items():
            bets.sort(key=lambda bet: bet.number or 0, reverse=kind == "points")
            self._rising(bets)
            if kind == "reach" and ends_in_a_final:
                self._at_most(self._top(name, 1), {bets[0]: 1})
        for bet in self._of_kind("reach"):
            rounds[int(bet.number or 0)].append(bet)
        self._limits += (Limit(dict.fromkeys(bets, 1), size) for size, bets in rounds.items())

    def _add_results(self) -> None:
        """A game or a match has one result, and a duel one score."""
        contests: defaultdict[Hashable, list[Bet]] = defaultdict(list)
        for bet in self._of_kind("game", "match"):
            contests[bet.game or (frozenset(bet.names), bet.number)].append(bet)
        for bets in contests.values():
            self._limits.append(Limit(dict.fromkeys(bets, 1), 1))
            if len(bets) == 3:
                self._limits.append(Limit(dict.fromkeys(bets, -1), -1))
        won = [b for b in self._of_kind("score") if b.names and b.score and b.score[0] > b.score[1]]
        for name in sorted({bet.names[0] for bet in won}):
            self._at_most({bet: 1 for bet in won if bet.names[0] == name}, self._top(name, 1))

    def _add_rivals(self) -> None:
        """Of two who cannot be level, one is ahead: whoever has a place that the other lacks."""
        for bet in self._of_kind("ahead"):
            if not may_be_shared(bet, self._rules):
                first, second = bet.names
                reverse = bet.model_copy(update={"names": (second, first)})
                self._limits += Limit({bet: 1, reverse: 1}, 1), Limit({bet: -1, reverse: -1}, -1)
                for places in {each.places for each in self._among if each.name in bet.names}:
                    own, other = self._top(first, places), self._top(second, places)
                    self._at_most(own, {bet: 1, **other})
                    self._at_most(other, {reverse: 1, **own})

    def _of_kind(self, *kinds: str) -> Iterator[Bet]:
        return (bet for bet in self._bets if bet.kind in kinds)

    def _rising(self, quantities: Iterable[Hashable]) -> None:
        for lesser, greater in pairwise(quantities):
            self._at_most({lesser: 1}, {greater: 1})

    def _at_most(self, lesser: Sum, greater: Sum, slack: float = 0) -> None:
        terms = {key: lesser.get(key, 0) - greater.get(key, 0) for key in (*lesser, *greater)}
        self._limits.append(Limit(terms, slack))

    def _equal(self, one: Sum, other: Sum) -> None:
        self._at_most(one, other)
        self._at_most(other, one)
