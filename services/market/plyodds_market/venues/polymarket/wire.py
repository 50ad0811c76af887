"""The wire format of Polymarket's order books, as far as we read it."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

_LAST_SECOND = 2**33  # in the year 2242

_Price = Annotated[Decimal, Field(ge=0, le=1)]
_Size = Annotated[Decimal, Field(ge=0, le=10**15)]
_Blank = BeforeValidator(lambda value: None if value == "" else value)
_MaybePrice = Annotated[_Price | None, _Blank]
_EpochMs = Annotated[Annotated[int, Field(ge=0, le=1000 * _LAST_SECOND)] | None, _Blank]


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class WireLevel(Wire):
    price: _Price
    size: _Size


class Snapshot(Wire):
    """A whole book, from REST or the socket. The best price may be anywhere in a side."""

    asset_id: str
    bids: tuple[WireLevel, ...] = ()
    asks: tuple[WireLevel, ...] = ()
    tick_size: _MaybePrice = None
    timestamp: _EpochMs = None
    outcome: str | None = None  # not Polymarket's: lets a file name its team directly


class LevelChange(WireLevel):
    """`size` is the level's new total."""

    asset_id: str
    side: Literal["BUY", "SELL"]
    best_bid: _MaybePrice = None
    best_ask: _MaybePrice = None


class Delta(Wire):
    price_changes: tuple[LevelChange, ...]
    timestamp: _EpochMs = None


class TickChange(Wire):
    asset_id: str
    new_tick_size: _Price
    timestamp: _EpochMs = None


class Resolution(Wire):
    assets_ids: tuple[str, ...] | None = None
    winning_asset_id: str | None = None
    timestamp: _EpochMs = None


class PastPrice(Wire):
    t: int = Field(ge=0, le=_LAST_SECOND)
    p: _Price


class PriceHistory(Wire):
    history: tuple[PastPrice, ...]
    asset_id: str | None = None  # not Polymarket's, whose reply does not say whose it is


Frame = Snapshot | Delta | TickChange | Resolution

_FRAMES: dict[str, type[Frame]] = {
    "book": Snapshot,
    "price_change": Delta,
    "tick_size_change": TickChange,
    "market_resolved": Resolution,
}


def read_frame(message: dict[str, Any]) -> Frame | None:
    """None for a message that says nothing about a book. A REST reply has no `event_type`."""
    kind = message.get("event_type")
    if kind is None and ("bids" in message or "asks" in message):
        kind = "book"
    elif kind is None and "price_changes" in message:
        kind = "price_change"
    frame = _FRAMES.get(str(kind))
    return frame.model_validate(message) if frame else None


def first_fault(error: ValidationError) -> str:
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or 'the reply'}: {first['msg']}"
