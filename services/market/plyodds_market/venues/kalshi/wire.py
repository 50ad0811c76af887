"""The wire format of Kalshi's replies, and its translation into listings and books.

A book has only bids, for Yes and for No. A bid for No at p is an offer of Yes at 1 − p.
"""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AliasChoices, AwareDatetime, BeforeValidator, Field

from plyodds_common.errors import InputError
from plyodds_market.model.contracts import KALSHI, Contract, Fee, Listing, is_other
from plyodds_market.model.updates import BookSnapshot, LevelChange
from plyodds_market.venues.wire import EpochMs, EpochSeconds, MaybePrice, Price, Size, Wire

_FEE_RATE = 0.07  # a taker's, before the series' multiplier
_CENT = 0.01  # most members' balances are rounded down to it after each order
_CONDITION = re.compile(r"If (.+?),? then (?:the|this) market resolves to Yes\.?", re.IGNORECASE)
_TICKER = re.compile(r"[A-Za-z0-9][\w.-]*", re.ASCII)

NoneAsEmpty = BeforeValidator(lambda items: () if items is None else items)
_Ticker = Annotated[str, Field(pattern=rf"^{_TICKER.pattern}$")]
_Multiplier = Annotated[float, Field(ge=0, le=1 / _FEE_RATE)]
_Bids = Annotated[tuple[tuple[Price, Size], ...], NoneAsEmpty]


def is_kalshi(address: str) -> bool:
    """Whether it is a page of Kalshi's, or one of its tickers."""
    return bool(re.search(r"kalshi\.com/|/markets/|(^|/events/)kx", address.strip(), re.IGNORECASE))


def ticker_of(address: str) -> str:
    """Of an event or a series. A page is at /markets/SERIES/some-words/EVENT, or a part of that."""
    parts = [part for part in urlsplit(address.strip()).path.split("/") if part]
    if "markets" in parts[:-1]:
        parts = parts[parts.index("markets") + 1 :][:3:2]
    if not parts or not _TICKER.fullmatch(parts[-1]):
        raise InputError(f"{address!r} is not the address or ticker of a Kalshi event or series")
    return parts[-1].upper()


class _PriceRange(Wire):
    step: Price


class Market(Wire):
    """One question, with its best prices."""

    ticker: _Ticker
    yes_sub_title: str | None = None
    title: str | None = None
    status: str = "active"
    result: str | None = None
    rules_primary: str | None = None
    rules_secondary: str | None = None
    yes_bid_dollars: MaybePrice = None
    yes_ask_dollars: MaybePrice = None
    yes_bid_size_fp: Size | None = None
    yes_ask_size_fp: Size | None = None
    price_ranges: Annotated[tuple[_PriceRange, ...], NoneAsEmpty] = ()
    settlement_value_dollars: MaybePrice = None
    settlement_ts: AwareDatetime | None = None
    exchange_index: int | None = None

    @property
    def payout(self) -> float | None:
        """Only once it is final, since a result may be disputed until then."""
        if self.status not in ("finalized", "settled"):
            return None
        value = {"yes": 1, "no": 0}.get(self.result or "", self.settlement_value_dollars)
        return None if value is None else float(value)

    def contract(self, fee: Fee, trading: bool) -> Contract:
        label, rule = (self.yes_sub_title or self.ticker).strip(), self.rules_primary or ""
        condition = _CONDITION.fullmatch(rule.strip())
        return Contract(
            asset=self.ticker,
            label=label,
            question=condition[1] if condition else rule or self.title or "",
            fee=fee,
            open=trading and self.status in ("active", "open"),
            other=is_other(label),
            payout=self.payout,
            rules=self.rules_secondary or "",
        )

    def best_levels(self) -> BookSnapshot:
        bid = _side(self.yes_bid_dollars, self.yes_bid_size_fp)
        ask = _side(self.yes_ask_dollars, self.yes_ask_size_fp)
        tick = min((each.step for each in self.price_ranges), default=None)
        return BookSnapshot(self.ticker, bid, ask, tick)


class Series(Wire):
    """A family of events, which sets their fee."""

    ticker: _Ticker
    fee_multiplier: _Multiplier | None = None


class Event(Wire):
    """A group of markets, which we call a listing."""

    event_ticker: _Ticker
    series_ticker: _Ticker | None = None
    title: str | None = None
    mutually_exclusive: bool | None = None
    fee_multiplier_override: _Multiplier | None = None
    markets: Annotated[tuple[Market, ...], NoneAsEmpty] = ()
    synthetic: bool = False  # not Kalshi's: marks generated books

    @property
    def series(self) -> str:
        return self.series_ticker or self.event_ticker.partition("-")[0]

    def listing(self, series: Series | None, status: "ExchangeStatus | None" = None) -> Listing:
        multipliers = self.fee_multiplier_override, series.fee_multiplier if series else 1, 1
        multiplier = next(each for each in multipliers if each is not None)
        fee = Fee(round(_FEE_RATE * multiplier, 10), rounding=_CENT)
        return Listing(
            slug=self.event_ticker,
            title=self.title or "",
            contracts=tuple(m.contract(fee, not status or status.trades(m)) for m in self.markets),
            synthetic=self.synthetic,
            venue=KALSHI,
            exclusive=bool(self.mutually_exclusive),
        )


class _Shard(Wire):
    exchange_index: int | None = None
    trading_active: bool


class ExchangeStatus(_Shard):
    """Whether orders are taken. The books stay as they are through a pause."""

    exchange_index_statuses: Annotated[tuple[_Shard, ...], NoneAsEmpty] = ()

    def trades(self, market: Market) -> bool:
        shards = self.exchange_index_statuses
        own = (each for each in shards if each.exchange_index == market.exchange_index)
        return next(own, self).trading_active


class Bids(Wire):
    """A whole book, from REST or from a recording of the socket."""

    yes: _Bids = Field(default=(), validation_alias=AliasChoices("yes_dollars", "yes_dollars_fp"))
    no: _Bids = Field(default=(), validation_alias=AliasChoices("no_dollars", "no_dollars_fp"))

    def book(self, ticker: str) -> BookSnapshot:
        return BookSnapshot(ticker, dict(self.yes), {1 - price: size for price, size in self.no})


class BookReply(Wire):
    """REST's book. It says neither whose it is nor of when, so a file adds both."""

    orderbook_fp: Bids
    ticker: _Ticker | None = None
    timestamp: EpochMs = None


class SocketBook(Bids):
    """The book with which a subscription opens."""

    market_ticker: _Ticker


class SocketChange(Wire):
    """Shares added to one level, or taken from it."""

    market_ticker: _Ticker
    side: Literal["yes", "no"]
    price_dollars: Price
    delta_fp: Decimal = Field(ge=-(10**15), le=10**15)
    ts_ms: EpochMs = None
    ts: AwareDatetime | None = None

    def change(self, book: BookSnapshot) -> LevelChange:
        """The level's new total."""
        yes = self.side == "yes"
        price = self.price_dollars if yes else 1 - self.price_dollars
        size = (book.bids if yes else book.asks).get(price, 0) + self.delta_fp
        return LevelChange(self.market_ticker, "bid" if yes else "ask", price, size)


class _Closing(Wire):
    # The archive of old markets leaves the suffix off.
    close: MaybePrice = Field(default=None, validation_alias=AliasChoices("close_dollars", "close"))


class Candle(Wire):
    """The best bid and ask at the end of one period."""

    end_period_ts: EpochSeconds
    yes_bid: _Closing = _Closing()
    yes_ask: _Closing = _Closing()

    def book(self, ticker: str, depth: Decimal) -> BookSnapshot:
        bids, asks = (_side(side.close, depth) for side in (self.yes_bid, self.yes_ask))
        return BookSnapshot(ticker, bids, asks, assumed=True)


class Candles(Wire):
    """One market's past prices."""

    candlesticks: Annotated[tuple[Candle, ...], NoneAsEmpty]
    ticker: _Ticker | None = None


def as_sent(replies: Iterable[Wire]) -> list[dict[str, Any]]:
    return [each.model_dump(mode="json", exclude_unset=True) for each in replies]


def _side(price: Decimal | None, size: Decimal | None) -> dict[Decimal, Decimal]:
    """No bid reads as 0, and no ask as 1."""
    return {price: size} if price and price < 1 and size else {}
