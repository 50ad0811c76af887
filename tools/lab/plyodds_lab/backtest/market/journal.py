"""Reading a journal's signals and books into a record."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from plyodds_common.chess.names import suggestion
from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.errors import InputError
from plyodds_common.messages import Book, JointOutcomes, MarketState, Signal, is_replayed, topics
from plyodds_dashboard.journal.writer import read_journal
from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord, ModelView, Offer
from plyodds_market.model.contracts import Fee

# Any other reason for withholding a signal is a doubt of our own odds.
_NOT_OF_THE_MODEL = (
    *(None, "no_book", "stale_book", "empty_book", "one_sided_book", "crossed_book"),
    *("recorded_book", "closed", "resolved"),
)
_WIDEST_ONE_SIDED = 0.05  # from its one price to 0 or 1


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
    signals, books = messages(topics.SIGNALS), messages(topics.BOOKS)
    return record_of(signals, books, states, messages(topics.OUTCOMES))


def record_of(
    signals: Iterable[Signal],
    books: Iterable[Book],
    states: Sequence[MarketState],
    joints: Iterable[JointOutcomes] = (),
) -> MarketRecord:
    recorded, teams = states[-1].recorded, {n: t for s in states for n, t in s.teams.items()}
    heartbeats = None if recorded else sorted(state.event_time.timestamp() for state in states)
    record = MarketRecord([], states[-1].origin, heartbeats)
    readers: dict[str, _ContractReader] = {}
    for signal in signals:
        if signal.outcome not in readers:
            readers[signal.outcome] = _ContractReader(signal, teams)
            record.contracts.append(readers[signal.outcome].contract)
        if readers[signal.outcome].take(signal):
            record.calls.append(signal)
    for book in books:
        if reader := readers.get(book.outcome):
            reader.contract.offers.add(book.event_time.timestamp(), _offer(book))
    for joint in joints:  # live books go by the wall clock
        record.joints.add((joint.event_time if recorded else joint.produced_at).timestamp(), joint)
    return record


class _ContractReader:
    """Fills one contract's record from its signals, in their order."""

    def __init__(self, first: Signal, teams: Mapping[str, str]) -> None:
        bet = _bet(first, teams)
        players = first.players or (bet.names if len(bet.names) == 1 else ())
        self.contract = ContractRecord(first.outcome, first.market, bet, first.venue, players)
        self._last, self._teams = first, teams
        self._side: str | None = None  # as last advised while the signal was not withheld

    def take(self, signal: Signal) -> bool:
        """True if it is a new call to trade."""
        contract, time = self.contract, signal.event_time.timestamp()
        if _phase(signal) != _phase(self._last):
            contract.closes.append(time)
        if signal.bet and signal.bet != self._last.bet:
            contract.bet = _bet(signal, self._teams)
        self._take_view(signal, time)
        before, self._last = self._side, signal
        self._side = before if signal.withheld else signal.actionable
        return self._side not in (None, before)

    def _take_view(self, signal: Signal, time: float) -> None:
        contract, views = self.contract, self.contract.views
        view: ModelView | None = ModelView(
            signal.model, signal.model_se, signal.anchor, signal.cause or ""
        )
        if signal.withheld not in _NOT_OF_THE_MODEL:
            view = None
        elif views.values and views.values[-1] and is_replayed(signal.event):
            # A fast replay's clock runs on while a move is priced.
            time = round(time - (signal.model_age or 0), 6)
        if signal.withheld == "resolved":  # the venue's word, which is no older than this
            time = signal.event_time.timestamp()
        if signal.payout is not None:
            contract.payout, contract.decided_at = signal.payout, contract.decided_at or time
        elif not signal.withheld:  # a result has been taken back
            contract.payout = contract.decided_at = None
        if views.values[-1:] != [view]:
            views.add(time, view)


def _bet(signal: Signal, teams: Mapping[str, str]) -> Bet:
    """A signal that names none is from a release with only games and the title."""
    if signal.game:
        return Bet(kind="game", game=signal.game, result=signal.result)
    with suppress(InputError):
        return parse_bet(signal.bet)
    return Bet(kind="win", names=(teams.get(signal.outcome, signal.outcome),))


def _phase(signal: Signal) -> object:
    return bool(signal.ply) if signal.game else signal.state


def _offer(book: Book) -> Offer | None:
    bids, asks = (
        [(float(e.price), float(e.size)) for e in side] for side in (book.bids, book.asks)
    )
    fee = Fee(book.fee_rate, book.fee_exponent, book.fee_rounding)
    offer = Offer((bids, asks), fee, book.min_size, book.order_delay, book.assumed)
    narrow = book.fault == "one_sided_book" and offer.ask - offer.bid <= _WIDEST_ONE_SIDED
    return offer if narrow or not book.fault else None
