"""All that we have heard from the venues: what is listed, the books, and what has paid out."""

from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import datetime

from plyodds_common.messages.trading import POLYMARKET
from plyodds_market.model.contracts import Contract, Listing
from plyodds_market.model.order_book import OrderBook
from plyodds_market.model.updates import (
    BookDelta,
    BookSnapshot,
    LevelChange,
    Settlement,
    TickChange,
    Update,
)

_MOST_MISSED = 1000

News = Update | Listing


class VenueState:
    """The venues' listings, books and payouts, as their updates so far leave them.

    Each book is sound or in doubt by itself, so one venue's outage leaves the others' alone.
    """

    def __init__(self) -> None:
        self.listings: dict[str, Listing] = {}  # by slug
        self.contracts: dict[str, Contract] = {}  # by asset, as are the next two
        self.books: dict[str, OrderBook] = {}
        self.payouts: dict[str, float] = {}
        self.edition = 0  # rises with each change to the listings
        self.connections: dict[str, bool] = {}  # by venue
        self._changed: set[str] = set()
        # Changes to a book that awaits a snapshot, in case they are newer than it.
        self._missed: defaultdict[str, deque[tuple[int, LevelChange]]] = defaultdict(
            lambda: deque(maxlen=_MOST_MISSED)
        )

    @property
    def connected(self) -> bool:
        """Whether every venue is."""
        return bool(self.connections) and all(self.connections.values())

    def take_changed(self) -> set[str]:
        """The assets whose books have changed since this was last called."""
        changed, self._changed = self._changed, set()
        return changed

    def in_sync(self, asset: str) -> bool:
        book = self.books.get(asset)
        return book is not None and book.in_sync

    def listed(self, venue: str) -> dict[str, Listing]:
        return {slug: each for slug, each in self.listings.items() if each.venue == venue}

    def trading(self, venue: str | None = None) -> list[str]:
        listings = self.listed(venue) if venue else self.listings
        contracts = (each for listing in listings.values() for each in listing.contracts)
        return [c.asset for c in contracts if c.asset and c.open and c.asset not in self.payouts]

    def stalest(self, now: datetime) -> float:
        """The age of the book that has gone longest unconfirmed, in seconds."""
        books = (self.books[asset] for asset in self.trading() if asset in self.books)
        return max(((now - book.confirmed_at).total_seconds() for book in books), default=0)

    def apply(self, news: News, at: datetime) -> None:
        match news:
            case BookDelta():
                self._change(news, at)
            case BookSnapshot():
                self._replace(news.asset, OrderBook.of(news, at))
            case TickChange() if book := self.books.get(news.asset):
                book.tick = news.tick
                self._changed.add(news.asset)
            case Settlement():
                self._settle(news)
            case Listing():
                self.relist([*self.listings.values(), news])

    def relist(self, listings: Iterable[Listing], venue: str | None = None) -> None:
        """Replace one venue's listings, or everyone's."""
        others = (each for each in self.listings.values() if venue not in (None, each.venue))
        in_order = sorted((*others, *listings), key=lambda each: each.venue != POLYMARKET)
        by_slug = {listing.slug: listing for listing in in_order}
        if by_slug == self.listings:
            return
        self.listings = by_slug
        self.contracts = {
            c.asset: c for each in by_slug.values() for c in each.contracts if c.asset
        }
        self.payouts |= {a: c.payout for a, c in self.contracts.items() if c.payout is not None}
        for kept in (self.books, self.payouts, self._missed):
            for asset in kept.keys() - self.contracts.keys():
                del kept[asset]
        self.edition += 1

    def doubt(self, assets: Iterable[str]) -> None:
        """These books may have missed a change, and count for nothing until a snapshot."""
        for asset in assets:
            if self.in_sync(asset):
                self.books[asset].in_sync = False
                self._changed.add(asset)

    def check(self, snapshot: BookSnapshot, asked_at: datetime, at: datetime) -> bool:
        """Hold a book up against REST's. True if it seemed sound, yet REST knew better."""
        asset, theirs = snapshot.asset, OrderBook.of(snapshot, at)
        ours = self.books.get(asset)
        if ours and ours.in_sync and ours.same_levels(theirs):
            ours.confirmed_at = max(ours.confirmed_at, asked_at)
            return False
        was_in_sync = self.in_sync(asset)
        # While the request was under way, or in a cache, the socket may have overtaken it.
        behind = ours and (ours.changed_at >= asked_at or 0 < theirs.venue_time < ours.venue_time)
        if was_in_sync and behind:
            return False
        theirs.confirmed_at, taken_at = asked_at, theirs.venue_time
        for venue_time, change in self._missed.get(asset, ()):
            if venue_time >= taken_at > 0:
                theirs.change(change, venue_time)
        self._replace(asset, theirs)
        return was_in_sync

    def observe(self, snapshot: BookSnapshot, asked_at: datetime, at: datetime) -> None:
        """Take a book from a venue that is polled. An unchanged one is only confirmed."""
        asset, theirs = snapshot.asset, OrderBook.of(snapshot, at)
        if not (self.in_sync(asset) and self.books[asset].same_levels(theirs)):
            self._replace(asset, theirs)
        if book := self.books.get(asset):
            book.confirmed_at = asked_at

    def _replace(self, asset: str, book: OrderBook) -> None:
        if asset in self.contracts:
            if book.tick is None and asset in self.books:
                book.tick = self.books[asset].tick
            self.books[asset] = book
            self._missed.pop(asset, None)
            self._changed.add(asset)

    def _change(self, delta: BookDelta, at: datetime) -> None:
        last: dict[str, LevelChange] = {}
        for change in delta.changes:
            asset = change.asset
            if self.in_sync(asset):
                if self.books[asset].change(change, delta.venue_time):
                    last[asset] = change
            elif asset in self.contracts:
                self._missed[asset].append((delta.venue_time, change))
        for asset, change in last.items():
            book = self.books[asset]
            book.changed_at = book.confirmed_at = at
            # There are no sequence numbers, so this is the only sign of a lost message.
            overtaken = 0 < delta.venue_time < book.venue_time
            book.in_sync = overtaken or book.has_top(change.best_bid, change.best_ask)
            self._changed.add(asset)

    def _settle(self, settlement: Settlement) -> None:
        winner = settlement.winner
        for asset in self.contracts.keys() & {*settlement.assets, winner}:
            assert asset
            if winner:
                self.payouts[asset] = settlement.payout * (asset == winner)
                self.edition += 1
            else:
                self.doubt([asset])
