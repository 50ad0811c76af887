"""Trading the portfolio on paper, with every doubt settled against us.

An order crosses the spread and pays the fee. It meets the book as it is after the latency, and
gets no more than is then on offer within its limit. What it takes is gone while that level lasts.
"""

import heapq
import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord, ModelView
from plyodds_market.model.contracts import Fee
from plyodds_market.model.order_book import Ladder
from plyodds_market.portfolio.adviser import Adviser
from plyodds_market.portfolio.optimiser import NoSolutionError
from plyodds_market.portfolio.plan import plan_orders
from plyodds_market.portfolio.problem import Position, Valued
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.sizing import Order, Side

log = logging.getLogger(__name__)

_DUST = 1e-6  # shares


@dataclass(frozen=True)
class Fill:
    """What a paper order got."""

    contract: ContractRecord
    time: float
    side: Side
    shares: float
    price: float  # the mean, before the fee
    stake: float  # dollars, with the fee
    view: ModelView  # on which it was sent
    hedge: bool = False

    @property
    def position(self) -> Position:
        return Position.bought(self.side, self.shares, self.stake)

    @property
    def fee(self) -> float:
        return self.stake - self.position.value(self.price)


def paper_fills(
    record: MarketRecord,
    settings: MarketSettings,
    latency: float,
    late: float,
    progress: Callable[[int], None] = lambda _: None,
) -> list[Fill]:
    """Of a trader who starts with nothing, and gets our odds `late`. `progress` counts percent."""
    news: defaultdict[float, set[str]] = defaultdict(set)
    for each in record.contracts:
        learned = [*each.views.times, *filter(None, [each.decided_at])]
        for time in (*(time + late for time in learned), *each.offers.times):
            news[time].add(each.name)
    trader, times, done = _Trader(record, settings, latency, late), sorted(news), 0
    for count, time in enumerate(times, 1):
        trader.move_to(time, sorted(news[time]))
        progress((percent := 100 * count // len(times)) - done)
        done = percent
    trader.move_to(math.inf, ())
    return trader.fills


@dataclass(order=True, frozen=True)
class _Sent:
    arrives: float
    name: str
    order: Order = field(compare=False)
    view: ModelView = field(compare=False)


class _Trader:
    """Sends every order of each plan, with one under way at a time in any contract.

    An order under way is planned for as if it were filled, and what settles joins the bankroll.
    """

    def __init__(
        self, record: MarketRecord, settings: MarketSettings, latency: float, late: float
    ) -> None:
        self.fills: list[Fill] = []
        self._record, self._settings, self._latency, self._late = record, settings, latency, late
        self._contracts = {each.name: each for each in record.contracts}
        self._books = {each.name: _PaperBook(each) for each in record.contracts}
        self._adviser, self._bankroll = Adviser(settings), settings.bankroll
        self._held: dict[str, Position] = {}
        self._under_way: dict[str, Position] = {}
        self._arrivals: list[_Sent] = []  # a heap

    def move_to(self, time: float, changed: Iterable[str]) -> None:
        while self._arrivals and self._arrivals[0].arrives < time:
            self._act(self._arrivals[0].arrives, ())
        if changed:
            self._act(time, changed)

    def _known_at(self, time: float) -> float:
        """Rounded to the times' own microseconds, so that adding the lateness is undone."""
        return round(time - self._late, 6)

    def _act(self, time: float, changed: Iterable[str]) -> None:
        arrived = []
        while self._arrivals and self._arrivals[0].arrives <= time:
            arrived.append(sent := heapq.heappop(self._arrivals))
            self._meet_the_book(sent)
        for name in (*changed, *(each.name for each in arrived)):
            self._look_at(self._contracts[name], time)
        if self._adviser.due and self._bankroll > 0 and self._record.covers(time):
            for name, order in self._plan(time).items():
                self._send(self._contracts[name], order, time)

    def _look_at(self, contract: ContractRecord, time: float) -> None:
        name, known_at = contract.name, self._known_at(time)
        if contract.is_decided(known_at) and name not in self._under_way:
            self._adviser.forget(name)
            if position := self._held.pop(name, None):
                self._bankroll += position.value(contract.payout or 0) - position.cost
                self._adviser.due = True
        elif view := contract.views.last_known(known_at):
            offer = contract.tradable(time) if contract.views.at(known_at) else None
            valued = Valued(
                *(name, contract.bet, view.p, view.se),
                ladders=self._books[name].left(time),
                fee=offer.fee if offer else Fee(0),
                min_size=offer.min_size if offer else 0,
                players=contract.players,
            )
            withheld = None if offer and name not in self._under_way else "no_book"
            self._adviser.consider(valued, withheld, datetime.fromtimestamp(time, UTC))

    def _plan(self, time: float) -> dict[str, Order]:
        adviser, held, sent = self._adviser, self._held, self._under_way
        adviser.joint = self._record.joints.at(self._known_at(time))
        adviser.held = held | {n: held.get(n, Position()) + each for n, each in sent.items()}
        settings = self._settings.model_copy(update={"bankroll": self._bankroll})
        try:
            return plan_orders(adviser.problem(), settings).orders
        except NoSolutionError as error:
            log.warning("One plan is left out, as it could not be solved: %s", error)
            return {}

    def _send(self, contract: ContractRecord, order: Order, time: float) -> None:
        offer, view = contract.offers.at(time), contract.views.last_known(self._known_at(time))
        assert offer and view
        arrives = time + self._latency + offer.order_delay
        if offer.assumed:  # a past price may be a minute old; the next says if it held
            arrives = contract.offers.next_time(arrives) or math.inf
        heapq.heappush(self._arrivals, _Sent(arrives, contract.name, order, view))
        self._under_way[contract.name] = Position.bought(order.side, order.shares, order.stake)
        self._look_at(contract, time)
        self._adviser.due = False  # the plan has allowed for its own orders

    def _meet_the_book(self, sent: _Sent) -> None:
        contract, order, time = self._contracts[sent.name], sent.order, sent.arrives
        del self._under_way[sent.name]
        offer = contract.tradable(time) if self._record.covers(time) else None
        taken = self._books[sent.name].take(order, time) if offer else []
        shares = math.fsum(size for _, size in taken)
        self._adviser.due |= shares < order.shares - _DUST
        if offer and taken:
            price = math.fsum(price * size for price, size in taken) / shares
            stake = offer.fee.outlay(taken, order.side == "buy")
            fill = Fill(contract, time, order.side, shares, price, stake, sent.view, order.hedge)
            self._held[sent.name] = self._held.get(sent.name, Position()) + fill.position
            self.fills.append(fill)


class _PaperBook:
    """A recorded book, less the shares that we have taken from it."""

    def __init__(self, contract: ContractRecord) -> None:
        self._offers = contract.offers
        self._taken: tuple[dict[float, float], dict[float, float]] = {}, {}  # from bids, from asks

    def left(self, time: float) -> tuple[Ladder, Ladder]:
        offer = self._offers.at(time)
        if offer is None:
            return [], []
        sides = []
        for ladder, taken in zip(offer.ladders, self._taken, strict=True):
            for price in taken.keys() - {price for price, _ in ladder}:
                del taken[price]
            rest = ((price, size - taken.get(price, 0)) for price, size in ladder)
            sides.append([(price, size) for price, size in rest if size > _DUST])
        return sides[0], sides[1]

    def take(self, order: Order, time: float) -> Ladder:
        buying, wanted, levels = order.side == "buy", order.shares, []
        for price, size in self.left(time)[buying]:
            if wanted > _DUST and (price <= order.limit if buying else price >= order.limit):
                levels.append((price, filled := min(size, wanted)))
                self._taken[buying][price] = self._taken[buying].get(price, 0) + filled
                wanted -= filled
        return levels
