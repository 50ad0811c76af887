"""Polymarket's wire format, as far as we read it."""

import json
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

WirePrice = Annotated[Decimal, Field(ge=0, le=1)]
WireSize = Annotated[Decimal, Field(ge=0)]


def _unquoted(value: Any) -> Any:
    """Gamma sends arrays as JSON text inside a string."""
    return json.loads(value or "[]") if isinstance(value, str) else value or []


Quoted = Annotated[tuple[str, ...], BeforeValidator(_unquoted)]


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class WireLevel(Wire):
    price: WirePrice
    size: WireSize


class WireBook(Wire):
    """A whole book, from REST or the socket. The best price may be anywhere in a side."""

    asset_id: str
    bids: tuple[WireLevel, ...] = ()
    asks: tuple[WireLevel, ...] = ()
    timestamp: int | None = None  # epoch ms
    outcome: str | None = None  # not Polymarket's: lets a file name its team directly


class WireChange(WireLevel):
    """`size` is the level's new total."""

    asset_id: str
    side: Literal["BUY", "SELL"]


class WirePriceChange(Wire):
    price_changes: tuple[WireChange, ...]
    timestamp: int | None = None


class GammaMarket(Wire):
    title: str | None = Field(default=None, alias="groupItemTitle")
    version: str | None = None
    outcomes: Quoted = ()
    token_ids: Quoted = Field(default=(), alias="clobTokenIds")
    position_ids: Quoted = Field(default=(), alias="positionIds")

    def assets(self) -> dict[str, str]:
        """The team or player that each asset pays out on."""
        ids = self.position_ids if self.version == "v2" else self.token_ids
        labels = [self.title if label.lower() == "yes" else label for label in self.outcomes]
        return {
            asset: label
            for asset, label in zip(ids, labels, strict=False)
            if label and label.lower() != "no"
        }


class GammaEvent(Wire):
    markets: tuple[GammaMarket, ...]
    synthetic: bool = False  # not Polymarket's: marks generated books
