"""One event's markets: joins our outlook with the venue, and decides which messages are due."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from plyodds_common.messages import Book, MarketState, Signal, Stamp
from plyodds_market.model.contracts import Fee, Listing
from plyodds_market.model.state import VenueState
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.assess import (
    BookStatus,
    Outcome,
    SignalContext,
    assess,
    book_fault,
    book_message,
    is_news,
    model_moved,
    what_changed,
    withdrawn,
)
from plyodds_market.signals.contract_matching import (
    Matched,
    Names,
    OnGame,
    OnTitle,
    match_game,
    match_winner,
)
from plyodds_market.signals.fair_values import FairValue, FairValues

HEARTBEAT = timedelta(seconds=20)  # of a live MarketState, so that a record shows its own gaps

NO_TITLE_ODDS = "there are no title odds yet"

_WARM_UP = timedelta(seconds=5)
_NOT_YET_HEARD = ("no_book", "stale_feed", "stale_model")
_FIRST_MOVE_OVERDUE = timedelta(minutes=15)


@dataclass
class MarketOutput:
    books: list[Book] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    state: MarketState | None = None


class SignalGenerator:
    def __init__(
        self,
        venue: VenueState,
        aliases: Mapping[str, str],
        settings: MarketSettings,
        live: bool,
        shifted: bool = False,
    ) -> None:
        self.fair_values = FairValues(settings, live)
        self.signals: dict[str, Signal] = {}  # the last that was published, by outcome
        self._venue, self._names, self._settings = venue, Names(aliases), settings
        self._live, self._shifted = live, shifted
        self._editions = (-1, -1)
        self._outcomes: dict[str, Outcome] = {}  # by name
        self._why_unmatched: dict[str, str] = {}
        self._faults: dict[str, str | None] = {}  # by outcome, as is the last book published
        self._books: dict[str, tuple[object, ...]] = {}
        self._state: MarketState | None = None
        self._warm_at: datetime | None = None
        self._inherited: set[str] = set()  # outcomes not looked at since a restart

    def resume(self, signals: Iterable[Signal], now: datetime) -> None:
        """After a restart, these are repeated only if they change, given a moment to reconnect."""
        self.signals = {signal.outcome: signal for signal in signals}
        self._inherited = set(self.signals)
        self._warm_at = now + _WARM_UP if self.signals and self._live else None

    def confirmed(self) -> list[Signal]:
        """The signals that are known to hold still."""
        return [signal for name, signal in self.signals.items() if name not in self._inherited]

    def update(
        self, stamp: Stamp, everything: bool = True, game: str | None = None
    ) -> MarketOutput:
        """Look again at the books that changed, and at `game`'s contracts or at `everything`."""
        now, fair_values = stamp["event_time"], self.fair_values
        if any(listing.synthetic for listing in self._venue.listings.values()):
            stamp = stamp | {"origin": "synthetic"}
        changed = self._venue.take_changed()
        if self._editions != (self._venue.edition, fair_values.edition):
            self._match()
            everything, changed = True, set(self._venue.books)
        context = SignalContext(
            stamp, fair_values.feed_doubt(now), fair_values.feed_age(now), fair_values.delay
        )
        warming = self._warm_at is not None and now < self._warm_at
        update = MarketOutput()
        for outcome in self._outcomes.values():
            moved = outcome.contract.asset in changed
            in_game = isinstance(outcome.target, OnGame) and outcome.target.game == game
            if everything or moved or in_game:
                quote = self._quote(outcome, now)
                if book := self._book(stamp, outcome, quote, moved):
                    update.books.append(book)
                if signal := self._signal(context, outcome, quote, warming):
                    update.signals.append(signal)
        if everything and not warming:
            update.signals += self._withdrawals(stamp)
        self.signals |= {signal.outcome: signal for signal in update.signals}
        if everything or update.books:
            update.state = self._new_state(stamp)
        return update

    def _match(self) -> None:
        self._editions = (self._venue.edition, self.fair_values.edition)
        self._outcomes, self._why_unmatched = {}, {}
        for listing in self._venue.listings.values():
            matched = self._matches_of(listing)
            for contract in listing.contracts:
                target, why = matched.targets.get(contract), matched.unmatched.get(contract)
                if not (target or why or listing.chosen) or not (contract.active or target):
                    continue
                name = contract.label
                if listing.is_game:
                    name = f"{listing.title}: {'Draw' if contract.draw else name}"
                if name in self._outcomes:
                    name = f"{name} ({contract.asset})"
                fee = contract.fee or Fee(self._settings.fee_rate)
                self._outcomes[name] = Outcome(name, listing, contract, fee, target)
                if why:
                    self._why_unmatched[name] = why

    def _matches_of(self, listing: Listing) -> Matched:
        if listing.is_game:
            return match_game(listing, self.fair_values.fixtures.values(), self._names)
        if teams := self.fair_values.teams:
            return match_winner(listing, teams, self._names)
        return Matched({}, dict.fromkeys(listing.contracts, NO_TITLE_ODDS))

    def _quote(self, outcome: Outcome, now: datetime) -> BookStatus:
        asset = outcome.contract.asset
        book, payout = self._venue.books.get(asset), self._venue.payouts.get(asset)
        if payout is not None or not outcome.contract.open:
            return BookStatus(book, "closed" if payout is None else "resolved", payout)
        max_age = self._settings.stale_book_seconds if self._live else None
        return BookStatus(book, book_fault(book, now, max_age), None)

    def _book(self, stamp: Stamp, outcome: Outcome, quote: BookStatus, moved: bool) -> Book | None:
        moved = moved or self._faults.get(outcome.name) != quote.fault
        self._faults[outcome.name] = quote.fault
        if quote.book is None or not moved:
            return None
        book = book_message(stamp, outcome, quote.book, quote.fault, self._settings.book_depth)
        # A past price is news even if it is the same: it alone says that the price still held.
        sampled = book.assumed and book.received_at
        gist = (book.bids, book.asks, book.fault, book.tick, outcome.fee, sampled)
        known, self._books[outcome.name] = self._books.get(outcome.name), gist
        return None if gist == known else book

    def _signal(
        self, context: SignalContext, outcome: Outcome, quote: BookStatus, warming: bool
    ) -> Signal | None:
        fair = self._fair_value(outcome, context)
        if fair is None or outcome.target is None:
            return None
        signal = assess(context, outcome, fair, quote, self._settings)
        before = self.signals.get(outcome.name)
        if before and warming and signal.withheld in _NOT_YET_HEARD:
            return None
        self._inherited.discard(outcome.name)
        if before and not is_news(before, signal):
            return None
        why = None
        if before and model_moved(before, signal):
            forecast = self.fair_values.forecast
            same_odds = forecast and not signal.game and fair.known_at < before.event_time
            recounted = outcome.contract.other and same_odds
            why = (
                "the list of teams changed"
                if recounted
                else self.fair_values.explain(outcome.target)
            )
        return signal.model_copy(update={"cause": what_changed(before, signal, why)})

    def _fair_value(self, outcome: Outcome, context: SignalContext) -> FairValue | None:
        now, starts_at = context.stamp["event_time"], outcome.listing.starts_at
        fair = self.fair_values.fair_value(outcome.target, now) if outcome.target else None
        if fair and fair.ply == 0 and fair.payout is None and starts_at and not self._shifted:
            due = starts_at + _FIRST_MOVE_OVERDUE + timedelta(seconds=context.delay)
            if now > due:  # others can see moves that we cannot
                return replace(fair, doubt=fair.doubt or "unpriced_position")
        return fair

    def _withdrawals(self, stamp: Stamp) -> list[Signal]:
        return [
            withdrawn(signal, stamp)
            for name, signal in self.signals.items()
            if signal.withheld not in ("unmatched", "resolved")
            and not (name in self._outcomes and self._outcomes[name].target)
        ]

    def _new_state(self, stamp: Stamp) -> MarketState | None:
        overrounds = self._overrounds()
        winners = [slug for slug, each in self._venue.listings.items() if not each.is_game]
        facts = {
            "connected": self._venue.connected,
            "overround": overrounds.get(winners[0]) if winners else None,
            "overrounds": overrounds,
            "teams": {
                name: each.target.teams[0]
                for name, each in self._outcomes.items()
                if isinstance(each.target, OnTitle) and not each.contract.other
            },
            "unmatched": tuple(self._why_unmatched),
            "why_unmatched": self._why_unmatched,
        }
        if known := self._state:
            due = self._live and stamp["event_time"] - known.event_time >= HEARTBEAT
            if not due and all(getattr(known, name) == fact for name, fact in facts.items()):
                return None
        source = {"recorded": not self._live, "shifted": self._shifted}
        self._state = MarketState.model_validate({**stamp, **facts, **source})
        return self._state

    def _overrounds(self) -> dict[str, float]:
        """Only where every contract that still trades can be bought."""
        asks: dict[str, list[float | None]] = {}
        for name, outcome in self._outcomes.items():
            fault, book = self._faults.get(name), self._venue.books.get(outcome.contract.asset)
            if fault not in ("closed", "resolved"):
                offers = book.ladders[1] if book and fault in (None, "one_sided_book") else None
                asks.setdefault(outcome.listing.slug, []).append(offers[0][0] if offers else None)
        return {
            slug: round(sum(filter(None, prices)) - 1, 6)
            for slug, prices in asks.items()
            if None not in prices
        }
