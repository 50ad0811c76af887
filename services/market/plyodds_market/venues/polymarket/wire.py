"""The wire format of Polymarket's order books, and its translation into a venue's updates."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field

from plyodds_market.model.updates import (
    BookDelta,
    BookSnapshot,
    LevelChange,
    Settlement,
    TickChange,
    Update,
)
from plyodds_market.venues.wire import EpochMs, EpochSeconds, MaybePrice, Price, Size, Wire

_SIDES: dict[str, Literal["bid", "ask"]] = {"BUY": "bid", "SELL": "ask"}


class WireLevel(Wire):
    """The size on offer at one price."""

    price: Price
    size: Size


class WireBook(Wire):
    """A whole book, from REST or the socket. The best price may be anywhere in a side."""

    asset_id: str
    bids: tuple[WireLevel, ...] = ()
    asks: tuple[WireLevel, ...] = ()
    tick_size: MaybePrice = None
    timestamp: EpochMs = None

    def update(self) -> BookSnapshot:
        bids, asks = ({each.price: each.size for each in side} for side in (self.bids, self.asks))
        return BookSnapshot(self.asset_id, bids, asks, self.tick_size, self.timestamp or 0)


class _Change(WireLevel):
    asset_id: str
    side: Annotated[Literal["BUY", "SELL"], BeforeValidator(lambda side: str(side).upper())]
    best_bid: MaybePrice = None
    best_ask: MaybePrice = None


class _PriceChange(Wire):
    price_changes: tuple[_Change, ...]
    timestamp: EpochMs = None

    def update(self) -> BookDelta:
        changes = (
            LevelChange(c.asset_id, _SIDES[c.side], c.price, c.size, c.best_bid, c.best_ask)
            for c in self.price_changes
        )
        return BookDelta(tuple(changes), self.timestamp or 0)


class _TickSizeChange(Wire):
    asset_id: str
    new_tick_size: Price
    timestamp: EpochMs = None

    def update(self) -> TickChange:
        return TickChange(self.asset_id, self.new_tick_size, self.timestamp or 0)


class _Resolution(Wire):
    assets_ids: tuple[str, ...] | None = Field(
        default=None, validation_alias=AliasChoices("assets_ids", "asset_ids", "token_ids")
    )
    winning_asset_id: str | None = None
    timestamp: EpochMs = None

    def update(self) -> Settlement:
        return Settlement(self.assets_ids or (), self.winning_asset_id, self.timestamp or 0)


class PastPrice(Wire):
    """A price `p` at `t` seconds since 1970."""

    t: EpochSeconds
    p: Price


class PriceHistory(Wire):
    """One asset's past prices."""

    history: tuple[PastPrice, ...]
    asset_id: str | None = None  # not Polymarket's, whose reply does not say whose it is


_FRAMES: dict[str, type[WireBook | _PriceChange | _TickSizeChange | _Resolution]] = {
    "book": WireBook,
    "price_change": _PriceChange,
    "tick_size_change": _TickSizeChange,
    "market_resolved": _Resolution,
}
NOT_ABOUT_BOOKS = ("last_trade_price", "best_bid_ask", "new_market")


def read_update(message: dict[str, Any]) -> Update | None:
    """None for a message that says nothing about a book. A REST reply has no `event_type`."""
    kind = message.get("event_type")
    if kind is None and ("bids" in message or "asks" in message):
        kind = "book"
    elif kind is None and "price_changes" in message:
        kind = "price_change"
    frame = _FRAMES.get(str(kind).strip().lower())
    return frame.model_validate(message).update() if frame else None
