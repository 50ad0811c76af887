"""What is known of each contract over time: our odds and what was on offer, and since when."""

import math
from bisect import bisect_right
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Generic, TypeVar

from plyodds_common.contracts import Bet
from plyodds_common.messages import JointOutcomes, Origin, Signal
from plyodds_common.messages.trading import POLYMARKET
from plyodds_market.model.contracts import Fee
from plyodds_market.model.order_book import Ladder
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

    def last_known(self, time: float) -> T | None:
        """The latest value by then that is not None."""
        earlier = (self.values[at] for at in reversed(range(bisect_right(self.times, time))))
        return next((value for value in earlier if value is not None), None)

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
    """A book that shows a price, with its terms. Near 0 or 1, one side is enough for that."""

    ladders: tuple[Ladder, Ladder]  # bids and asks
    fee: Fee
    min_size: float = 0
    order_delay: float = 0
    assumed: bool = False

    @property
    def bid(self) -> float:
        return self.ladders[0][0][0] if self.ladders[0] else 0

    @property
    def ask(self) -> float:
        return self.ladders[1][0][0] if self.ladders[1] else 1

    @property
    def mid(self) -> float:
        return (self.bid + self.ask) / 2


@dataclass
class ContractRecord:
    """One contract over time.

    A view is None while the model is in doubt, and an offer while the book is at fault.
    """

    name: str
    listing: str
    bet: Bet
    venue: str = POLYMARKET
    players: tuple[str, ...] = ()
    views: Timeline[ModelView | None] = field(default_factory=Timeline)
    offers: Timeline[Offer | None] = field(default_factory=Timeline)
    closes: list[float] = field(default_factory=list)  # when its game or a round began or ended
    payout: float | None = None
    decided_at: float | None = None  # when we first knew how it would pay

    @property
    def contest(self) -> str:
        """The game or match that decides it, or else the event: one draw of luck."""
        if self.bet.kind == "match":
            return f"{sorted(self.bet.names)} {self.bet.number}"
        return self.bet.game or "the event"

    def is_decided(self, time: float) -> bool:
        return self.decided_at is not None and self.decided_at <= time

    def tradable(self, time: float) -> Offer | None:
        offer = self.offers.at(time)
        return offer if offer and all(offer.ladders) else None

    def closing_line(self, time: float) -> float | None:
        """The last mid before the next close or the result, or else before the record ends."""
        ends = (each for each in (*self.closes, self.decided_at) if each and each > time)
        offer = self.offers.last_known(math.nextafter(min(ends, default=math.inf), 0))
        return offer.mid if offer and not self.is_decided(time) else None


@dataclass
class MarketRecord:
    """A journal's contracts, ready to be scored or traded on paper."""

    contracts: list[ContractRecord]
    origin: Origin
    heartbeats: list[float] | None = None  # of a live record, which has gaps where we were down
    joints: Timeline[JointOutcomes] = field(default_factory=Timeline)
    calls: list[Signal] = field(default_factory=list)  # each first signal to buy, or to sell

    @cached_property
    def end(self) -> float:
        """The last time at which anything is known of the books."""
        changes = (time for each in self.contracts for time in each.offers.times[-1:])
        return max((*changes, *(self.heartbeats or ())[-1:]), default=0)

    def covers(self, time: float) -> bool:
        if self.heartbeats is None:
            return True
        place = bisect_right(self.heartbeats, time)
        return place > 0 and time - self.heartbeats[place - 1] <= _LONGEST_SILENCE


def written(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds")
