"""The books set side by side: each bet's best price, and what is sure to profit."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from plyodds_common.messages.venues import BestPrice, SureProfit, VenuePrice
from plyodds_common.tournament.model import Rules
from plyodds_market.model.state import VenueState
from plyodds_market.signals.bet_logic import limits
from plyodds_market.signals.contract_matching import Outcome, may_be_shared
from plyodds_market.signals.sure_profit import Offered, SureProfits

_EVERY = timedelta(seconds=1)
_TRADABLE = (None, "one_sided_book")


class Comparison:
    """One set of matched contracts, compared afresh at most once a second.

    In between, it only drops a price whose book is at fault, and a profit whose books changed.
    """

    def __init__(
        self, outcomes: Iterable[Outcome], venue: VenueState, rules: Rules | None, entrants: int
    ) -> None:
        self.best: tuple[BestPrice, ...] = ()
        self.sure: tuple[SureProfit, ...] = ()
        self._outcomes = [each for each in outcomes if each.target]
        self._venue, self._rules, self._entrants = venue, rules, entrants
        self._search: SureProfits | None = None
        self._offers: dict[str, Offered] = {}
        self._behind = False  # the books have changed since they were last compared
        self._due_at: datetime | None = None

    def review(self, faults: Mapping[str, str | None], now: datetime) -> None:
        books = self._venue.books
        offers = {
            each.name: Offered(each, books[each.contract.asset].ladders)
            for each in self._outcomes
            if faults.get(each.name, "no_book") in _TRADABLE and each.contract.asset in books
        }
        changed = {
            name for name in offers | self._offers if offers.get(name) != self._offers.get(name)
        }
        gone, self._offers = self._offers.keys() - offers.keys(), offers
        self._behind |= bool(changed)
        if due := self._behind and (self._due_at is None or now >= self._due_at):
            self._behind, self._due_at = False, now + _EVERY
            firm = [o for o in offers.values() if not books[o.outcome.contract.asset].assumed]
            self.sure = tuple(self._sure_profits().among(firm)) if len(firm) > 1 else ()
        else:
            self.sure = tuple(
                each for each in self.sure if changed.isdisjoint(o.outcome for o in each.orders)
            )
        if due or gone:
            self.best = tuple(best_prices(self._outcomes, offers, self._rules))

    def _sure_profits(self) -> SureProfits:
        if self._search is None:
            payouts = self._venue.payouts
            settled = (each for each in self._outcomes if each.contract.asset in payouts)
            paid = {each.name: payouts[each.contract.asset] for each in settled}
            self._search = SureProfits(limits(self._outcomes, self._rules, self._entrants), paid)
        return self._search


def best_prices(
    outcomes: Iterable[Outcome], offers: Mapping[str, Offered], rules: Rules | None
) -> Iterator[BestPrice]:
    """Of each bet that is listed more than once, whatever its rule for a shared place."""
    listed = defaultdict(list)
    for each in outcomes:
        if each.target:
            listed[each.target.model_copy(update={"shared": "lots"})].append(each)
    for bet, own in listed.items():
        offered = [offers[each.name] for each in own if each.name in offers]
        if len(own) > 1 and offered:
            terms = {each.target.shared for each in own if each.target}
            alike = not may_be_shared(bet, rules) or (len(terms) == 1 and terms != {"lots"})
            yield BestPrice(
                bet=str(bet), buy=_best(offered, True), sell=_best(offered, False), same_terms=alike
            )


def _best(offers: Sequence[Offered], buying: bool) -> VenuePrice | None:
    sign = 1 if buying else -1
    prices = (
        VenuePrice(
            venue=each.outcome.listing.venue,
            outcome=each.outcome.name,
            price=price,
            net=round(price + sign * each.outcome.fee.per_share(price), 6),
            size=size,
        )
        for each in offers
        for price, size in each.ladders[buying][:1]
    )
    return min(prices, key=lambda each: (sign * each.net, -each.size), default=None)
