"""What a journal says of each contract: our odds and what was on offer, and since when."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

from plyodds_common.chess.names import suggestion
from plyodds_common.errors import InputError
from plyodds_common.messages import Book, MarketState, Message, Origin, Signal, is_replayed, topics
from plyodds_dashboard.journal.writer import read_journal
from plyodds_market.model.contracts import Fee
from plyodds_market.model.order_book import Ladder
from plyodds_market.signals.fair_values import MODEL_DOUBTS
from plyodds_market.signals.generator import HEARTBEAT

T = TypeVar("T")

_LONGEST_SILENCE = 3 * HEARTBEAT.total_seconds()


@dataclass
class Timeline(Generic[T]):
    """Values that each hold from a time, in seconds since 1970, until the next."""

    times: list[float] = field(default_factory=list)
    values: list[T] = field(default_factory=list)

    def add(self, time: float, value: T) -> None:
        self.times.append(max([time, *self.times[-1:]]))
        self.values.append(value)

    def at(self, time: float) -> T | None:
        place = bisect_right(self.times, time)
        return self.values[place - 1] if place else None

    def next_time(self, time: float) -> float | None:
        place = bisect_right(self.times, time)
        return self.times[place] if place < len(self.times) else None


@dataclass(frozen=True, slots=True)
class ModelView:
    """What the model said of a contract."""

    p: float
    se: float
    anchor: float | None = None
    cause: str = field(default="", compare=False)


@dataclass(frozen=True, slots=True)
class Offer:
    """A book that could be traded on, with its terms."""

    ladders: tuple[Ladder, Ladder]  # bids and asks
    fee: Fee
    min_size: float = 0
    order_delay: float = 0
    assumed: bool = False

    @property
    def mid(self) -> float:
        return (self.ladders[0][0][0] + self.ladders[1][0][0]) / 2


@dataclass
class ContractRecord:
    """One contract over time.

    A view is None while the model is in doubt, and an offer while the book is at fault.
    """

    name: str
    contest: str  # the game, or the winner market: exactly one of its contracts pays
    on_game: bool
    views: Timeline[ModelView | None] = field(default_factory=Timeline)
    offers: Timeline[Offer | None] = field(default_factory=Timeline)
    payout: float | None = None
    decided_at: float | None = None  # when we first knew how it would pay


@dataclass
class MarketRecord:
    """A journal's contracts, ready to be scored or traded on paper."""

    contracts: list[ContractRecord]
    origin: Origin
    heartbeats: list[float] | None = None  # of a live record, which has gaps where we were down

    def covers(self, time: float) -> bool:
        if self.heartbeats is None:
            return True
        place = bisect_right(self.heartbeats, time)
        return place > 0 and time - self.heartbeats[place - 1] <= _LONGEST_SILENCE


def read_market_record(folder: Path, event: str | None) -> MarketRecord:
    """Of a live event, every feed; of a replay, the last."""
    feeds = {(m["event"], m["feed"]) for m in read_journal(folder, topics.MARKETS)}
    events = sorted({name for name, _ in feeds})
    if not events:
        raise InputError(f"{folder} holds no order books: replay with --books, or follow a market")
    if event is None and len(events) > 1:
        raise InputError(f"{folder} holds {', '.join(events)}; choose one with --event")
    event = event or events[0]
    if event not in events:
        raise InputError(f"{folder} has no books of {event!r}{suggestion(event, events)}")
    last = max(feed for name, feed in feeds if name == event)

    def messages(topic: topics.Topic[topics.M]) -> Iterator[topics.M]:
        for each in read_journal(folder, topic):
            if each["event"] == event and (each["feed"] == last or not is_replayed(event)):
                yield topic.message.model_validate(each)

    states = list(messages(topics.MARKETS))
    if any(state.shifted for state in states):
        raise InputError(
            "the books are not from the day of the games, so comparing them would mean nothing; "
            "give the round's real start under [starts] in the event file"
        )
    return record_of(messages(topics.SIGNALS), messages(topics.BOOKS), states)


def record_of(
    signals: Iterable[Signal], books: Iterable[Book], states: list[MarketState]
) -> MarketRecord:
    contracts: dict[str, ContractRecord] = {}
    for signal in signals:
        contest = signal.market or "winner"
        new = ContractRecord(signal.outcome, contest, on_game=signal.game is not None)
        _take_signal(contracts.setdefault(signal.outcome, new), signal)
    for book in books:
        if contract := contracts.get(book.outcome):
            contract.offers.add(_seconds(book), _offer(book))
    heartbeats = None if states[-1].recorded else sorted(map(_seconds, states))
    return MarketRecord(list(contracts.values()), states[-1].origin, heartbeats)


def _take_signal(contract: ContractRecord, signal: Signal) -> None:
    views, time = contract.views, _seconds(signal)
    view: ModelView | None = ModelView(
        signal.model, signal.model_se, signal.anchor, signal.cause or ""
    )
    if signal.withheld in (*MODEL_DOUBTS, "unmatched"):
        view = None
    elif views.values and views.values[-1] and is_replayed(signal.event):
        time -= signal.model_age or 0  # a fast replay's clock runs on while a move is priced
    if signal.payout is not None:
        contract.payout, contract.decided_at = signal.payout, contract.decided_at or time
    elif not signal.withheld:  # a result has been taken back
        contract.payout = contract.decided_at = None
    if views.values[-1:] != [view]:
        views.add(time, view)


def _offer(book: Book) -> Offer | None:
    if book.fault:
        return None
    bids, asks = (
        [(float(e.price), float(e.size)) for e in side] for side in (book.bids, book.asks)
    )
    fee = Fee(book.fee_rate, book.fee_exponent)
    return Offer((bids, asks), fee, book.min_size, book.order_delay, book.assumed)


def _seconds(message: Message) -> float:
    return message.event_time.timestamp()
