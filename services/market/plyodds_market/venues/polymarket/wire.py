"""The wire format of Polymarket's order books, and its translation into a venue's updates."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from plyodds_market.model.updates import (
    BookDelta,
    BookSnapshot,
    LevelChange,
    Settlement,
    TickChange,
    Update,
)

_LAST_SECOND = 2**33  # in the year 2242
_SIDES: dict[str, Literal["bid", "ask"]] = {"BUY": "bid", "SELL": "ask"}

_Price = Annotated[Decimal, Field(ge=0, le=1)]
_Size = Annotated[Decimal, Field(ge=0, le=10**15)]
_Blank = BeforeValidator(lambda value: None if value == "" else value)
_MaybePrice = Annotated[_Price | None, _Blank]
_EpochMs = Annotated[Annotated[int, Field(ge=0, le=1000 * _LAST_SECOND)] | None, _Blank]


class Wire(BaseModel):
    """Something as Polymarket sends it."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class WireLevel(Wire):
    """The size on offer at one price."""

    price: _Price
    size: _Size


class WireBook(Wire):
    """A whole book, from REST or the socket. The best price may be anywhere in a side."""

    asset_id: str
    bids: tuple[WireLevel, ...] = ()
    asks: tuple[WireLevel, ...] = ()
    tick_size: _MaybePrice = None
    timestamp: _EpochMs = None

    def update(self) -> BookSnapshot:
        bids, asks = ({each.price: each.size for each in side} for side in (self.bids, self.asks))
        return BookSnapshot(self.asset_id, bids, asks, self.tick_size, self.timestamp or 0)


class _Change(WireLevel):
    asset_id: str
    side: Annotated[Literal["BUY", "SELL"], BeforeValidator(lambda side: str(side).upper())]
    best_bid: _MaybePrice = None
    best_ask: _MaybePrice = None


class _PriceChange(Wire):
    price_changes: tuple[_Change, ...]
    timestamp: _EpochMs = None

    def update(self) -> BookDelta:
        changes = (
            LevelChange(c.asset_id, _SIDES[c.side], c.price, c.size, c.best_bid, c.best_ask)
            for c in self.price_changes
        )
        return BookDelta(tuple(changes), self.timestamp or 0)


class _TickSizeChange(Wire):
    asset_id: str
    new_tick_size: _Price
    timestamp: _EpochMs = None

    def update(self) -> TickChange:
        return TickChange(self.asset_id, self.new_tick_size, self.timestamp or 0)


class _Resolution(Wire):
    assets_ids: tuple[str, ...] | None = Field(
        default=None, validation_alias=AliasChoices("assets_ids", "asset_ids", "token_ids")
    )
    winning_asset_id: str | None = None
    timestamp: _EpochMs = None

    def update(self) -> Settlement:
        return Settlement(self.assets_ids or (), self.winning_asset_id, self.timestamp or 0)


class PastPrice(Wire):
    """A price `p` at `t` seconds since 1970."""

    t: int = Field(ge=0, le=_LAST_SECOND)
    p: _Price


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


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the reply'}: {first['msg']}"
