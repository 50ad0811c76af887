"""Joining one event's fair values with a venue's books, and deciding which messages are due."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from plyodds_common.messages import (
    LAPSED,
    Book,
    JointOutcomes,
    Leased,
    MarketState,
    Message,
    Portfolio,
    Signal,
    Stamp,
    Watchlist,
)
from plyodds_common.messages.portfolio import MOST_BETS
from plyodds_common.tournament.event_file import EventFile
from plyodds_market.model.contracts import Fee
from plyodds_market.model.state import VenueState
from plyodds_market.portfolio.adviser import Adviser
from plyodds_market.portfolio.plan import Plan
from plyodds_market.portfolio.problem import Problem
from plyodds_market.portfolio.report import portfolio_of
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.assess import (
    BookStatus,
    SignalContext,
    assess,
    book_message,
    book_status,
    is_news,
    model_moved,
    valued,
    what_changed,
    why_withheld,
    withdrawn,
)
from plyodds_market.signals.comparison import Comparison
from plyodds_market.signals.contract_matching import ContractMatcher, Outcome
from plyodds_market.signals.fair_values import FairValue, FairValues

LEASE = timedelta(seconds=10)
HEARTBEAT = timedelta(seconds=20)  # of a live MarketState, so that a record shows its own gaps

_SUBSTANCE = Portfolio.model_fields.keys() - Leased.model_fields.keys()
_FIRST_MOVE_OVERDUE = timedelta(minutes=15)


@dataclass(frozen=True)
class BookSource:
    """A venue's books, and how they stand to the play."""

    venue: VenueState
    live: bool = True
    shifted: bool = False  # they were recorded on another day
    beside_live_play: bool = False  # they were recorded, and so are not to be traded on


@dataclass
class MarketOutput:
    """The messages that are due."""

    renewing: bool = False  # every signal that holds is among them
    books: list[Book] = field(default_factory=list)
    signals: list[Signal] = field(default_factory=list)
    state: MarketState | None = None
    watchlist: Watchlist | None = None


def known_as(event: str, file: EventFile) -> str:
    """The words by which a listing may name our event."""
    return " ".join(filter(None, (event, file.name, file.preset)))


class SignalGenerator:
    """One event's contracts, and what was last said of each."""

    def __init__(
        self, source: BookSource, file: EventFile, event: str, settings: MarketSettings
    ) -> None:
        self.fair_values = FairValues(settings, source.live, known_as(event, file))
        self.signals: dict[str, Signal] = {}  # the last news, by outcome
        self.adviser = Adviser(settings)
        self._source, self._venue, self._settings = source, source.venue, settings
        self._matcher = ContractMatcher(file.aliases, file.contracts)
        self._editions = (-1, -1)
        self._outcomes: dict[str, Outcome] = {}  # by name
        self._why_unmatched: dict[str, str] = {}
        self._faults: dict[str, str | None] = {}  # by outcome, as is the last book published
        self._books: dict[str, tuple[object, ...]] = {}
        self._state: MarketState | None = None
        self._portfolio: Portfolio | None = None
        self._portfolio_moved = False
        self._last_context: SignalContext | None = None
        self._comparison = Comparison((), source.venue, None, 0)
        self._compared_for: tuple[object, ...] = ()

    def take(self, message: Message) -> bool:
        """False for a message that is no news of the event."""
        if isinstance(message, JointOutcomes):
            self.adviser.take_joint(message)
        return self.fair_values.take(message)

    def update(
        self,
        stamp: Stamp,
        wall: datetime,
        everything: bool = True,
        game: str | None = None,
        renewing: bool = False,
    ) -> MarketOutput:
        """Look again at the books that changed, and at `game`'s contracts or at `everything`.

        When `renewing`, what still holds is said again with a new lease.
        """
        fair_values, everything = self.fair_values, everything or renewing
        fair_values.feed.wall, output, own_stamp = wall, MarketOutput(renewing), stamp
        if any(listing.synthetic for listing in self._venue.listings.values()):
            stamp = stamp | {"origin": "synthetic"}
        changed = self._venue.take_changed()
        if self._editions != (self._venue.edition, fair_values.edition):
            self._match()
            output.watchlist = self._new_watchlist(own_stamp)
            everything, changed = True, set(self._venue.books)
        if self.adviser.resolve(self._outcomes.values()):
            everything = self._portfolio_moved = True
        doubt_changed = (everything or game) and fair_values.review(None if everything else game)
        context = self._last_context = self._context(stamp, wall)
        max_age = self._settings.stale_book_seconds if self._source.live else None
        for outcome in self._outcomes.values():
            moved = outcome.contract.asset in changed
            target = outcome.target
            touched = (game and target) and (
                target.game == game or (doubt_changed and fair_values.can_cast_doubt(game, target))
            )
            if everything or moved or touched:
                status = book_status(self._venue, outcome, stamp["event_time"], max_age)
                if book := self._book(stamp, outcome, status, moved):
                    output.books.append(book)
                if signal := self._signal(context, outcome, status, renewing):
                    output.signals.append(signal)
        if everything:
            output.signals += self._withdrawals(stamp)
        for signal in (each for each in output.signals if not each.renewal):
            before, self.signals[signal.outcome] = self.signals.get(signal.outcome), signal
            self._portfolio_moved |= any(s and (s.actionable or s.held) for s in (before, signal))
        if everything or output.books:
            output.state = self._new_state(stamp, wall, renewing)
        return output

    def adopt(self, problem: Problem, plan: Plan) -> None:
        """Take a new plan. Its orders go out with the next update of everything."""
        self.adviser.adopt(problem, plan)
        self._portfolio_moved = True

    def portfolio(self, renewing: bool = False) -> Portfolio | None:
        """As the last update left it, if it is news or its lease is to be renewed."""
        context, known = self._last_context, self._portfolio
        in_doubt = known and context and context.doubt and not known.withheld
        if not (context and (self._portfolio_moved or renewing or in_doubt)):
            return None
        running, bankroll = self.fair_values.running(), self._settings.bankroll
        portfolio = portfolio_of(context, self.adviser, self.signals, running, bankroll)
        self._portfolio, self._portfolio_moved = portfolio, False
        if known is None or any(getattr(known, n) != getattr(portfolio, n) for n in _SUBSTANCE):
            return portfolio
        holds = renewing and not portfolio.withheld
        return portfolio.model_copy(update={"renewal": True}) if holds else None

    def _new_watchlist(self, stamp: Stamp) -> Watchlist | None:
        bets = {each.target for each in self._outcomes.values() if each.target}
        watched = tuple(sorted(bets, key=lambda bet: (bool(bet.game), str(bet)))[:MOST_BETS])
        known, self.fair_values.watched = self.fair_values.watched, watched
        return None if watched == known else Watchlist(**stamp, bets=watched)

    def _context(self, stamp: Stamp, wall: datetime) -> SignalContext:
        feed = self.fair_values.feed
        until = min(filter(None, (wall + LEASE, feed.trusted_until)))
        doubt = "recorded_book" if self._source.beside_live_play else feed.doubt
        age = self.fair_values.feed_age(stamp["event_time"])
        return SignalContext(stamp, until, doubt, age, feed.delay)

    def _match(self) -> None:
        self._editions = (self._venue.edition, self.fair_values.edition)
        known = self.fair_values
        before = self._outcomes, self._compared_for
        self._compared_for = self._venue.edition, known.event.rules, len(known.teams)
        self._outcomes = self._matcher.outcomes(
            self._venue.listings.values(),
            known.event,
            known.teams,
            [*known.fixtures.values(), *known.team_matches.values()],
            Fee(self._settings.fee_rate),
        )
        if before != (self._outcomes, self._compared_for):
            self._comparison = Comparison(
                self._outcomes.values(), self._venue, known.event.rules, len(known.teams)
            )
        self.adviser.relist(self._outcomes.values())
        self._why_unmatched = {
            name: each.why_unmatched for name, each in self._outcomes.items() if each.why_unmatched
        }

    def _book(self, stamp: Stamp, outcome: Outcome, status: BookStatus, moved: bool) -> Book | None:
        moved = moved or self._faults.get(outcome.name) != status.fault
        self._faults[outcome.name] = status.fault
        if status.book is None or not moved:
            return None
        book = book_message(stamp, outcome, status.book, status.fault, self._settings.book_depth)
        # A past price is news even if it is the same: it alone says that the price still held.
        sampled = book.assumed and book.received_at
        essentials = (book.bids, book.asks, book.fault, book.tick, outcome.fee, sampled)
        known, self._books[outcome.name] = self._books.get(outcome.name), essentials
        return None if essentials == known else book

    def _signal(
        self, context: SignalContext, outcome: Outcome, status: BookStatus, renewing: bool
    ) -> Signal | None:
        fair, before = self._fair_value(outcome, context), self.signals.get(outcome.name)
        if outcome.target is None:
            return None
        if fair is None:  # what another run of this service said cannot be stood behind
            self.adviser.forget(outcome.name)
            stands = before and not before.withheld
            return withdrawn(before, context.stamp, LAPSED) if before and stands else None
        withheld, wall = why_withheld(context, fair, status), self.fair_values.feed.wall
        order = self.adviser.consider(valued(outcome, fair, status), withheld, wall)
        signal = assess(context, outcome, fair, status, order, self.adviser.held.get(outcome.name))
        if before and not is_news(before, signal):
            again = {"cause": before.cause, "renewal": True}
            return signal.model_copy(update=again) if renewing and not signal.withheld else None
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
        fair = self.fair_values.fair_value(outcome.target) if outcome.target else None
        if (
            fair
            and fair.ply == 0
            and fair.payout is None
            and starts_at
            and not self._source.shifted
        ):
            due = starts_at + _FIRST_MOVE_OVERDUE + timedelta(seconds=context.delay)
            if now > due:  # others can see moves that we cannot
                return replace(fair, doubt=fair.doubt or "unpriced_position")
        return fair

    def _withdrawals(self, stamp: Stamp) -> list[Signal]:
        return [
            withdrawn(signal, stamp, "unmatched")
            for name, signal in self.signals.items()
            if signal.withheld not in ("unmatched", "resolved")
            and not (name in self._outcomes and self._outcomes[name].target)
        ]

    def _new_state(self, stamp: Stamp, wall: datetime, renewing: bool) -> MarketState | None:
        overrounds = self._overrounds()
        if not self._source.beside_live_play:
            self._comparison.review(self._faults, stamp["event_time"])
        on_title = [o for o in self._outcomes.values() if o.target and o.target.kind == "win"]
        winners = [each.listing.slug for each in on_title] or [
            slug for slug, each in self._venue.listings.items() if not each.is_game
        ]
        facts = {
            "connected": self._venue.connected,
            "venues": dict(self._venue.connections),
            "overround": overrounds.get(winners[0]) if winners else None,
            "overrounds": overrounds,
            "teams": {
                each.name: each.target.names[0]
                for each in on_title
                if each.target and len(each.target.names) == 1 and not each.contract.other
            },
            "best": self._comparison.best,
            "sure": self._comparison.sure,
            "unmatched": tuple(self._why_unmatched),
            "why_unmatched": self._why_unmatched,
        }
        lease = {"valid_until": wall + LEASE}
        if known := self._state:
            due = self._source.live and stamp["event_time"] - known.event_time >= HEARTBEAT
            if not due and all(getattr(known, name) == fact for name, fact in facts.items()):
                again = {**dict(known), **stamp, **lease, "renewal": True, "produced_at": wall}
                return MarketState.model_validate(again) if renewing else None
        source = {"recorded": not self._source.live, "shifted": self._source.shifted}
        self._state = MarketState.model_validate({**stamp, **facts, **source, **lease})
        return self._state

    def _overrounds(self) -> dict[str, float]:
        """Only where one contract pays, and every one that still trades can be bought."""
        asks: dict[str, list[float | None]] = {}
        for name, outcome in self._outcomes.items():
            fault, book = self._faults.get(name), self._venue.books.get(outcome.contract.asset)
            one_pays = not outcome.target or outcome.target.kind in ("win", "game", "match")
            if one_pays and fault not in ("closed", "resolved"):
                offers = book.ladders[1] if book and fault in (None, "one_sided_book") else None
                asks.setdefault(outcome.listing.slug, []).append(offers[0][0] if offers else None)
        return {
            slug: round(sum(filter(None, prices)) - 1, 6)
            for slug, prices in asks.items()
            if None not in prices
        }
