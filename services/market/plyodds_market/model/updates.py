"""What a venue can tell us of its books, whichever venue it is.

A `venue_time` is the venue's own, in epoch ms, or 0 if it gave none. It only orders its messages.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal


@dataclass(frozen=True, slots=True)
class BookSnapshot:
    """A whole book, as sizes by price."""

    asset: str
    bids: Mapping[Decimal, Decimal]
    asks: Mapping[Decimal, Decimal]
    tick: Decimal | None = None
    venue_time: int = 0
    assumed: bool = False  # it is a past price, given a spread and a depth of our choosing


@dataclass(frozen=True, slots=True)
class LevelChange:
    """The new total at one price, and the best prices that the venue says should result."""

    asset: str
    side: Literal["bid", "ask"]
    price: Decimal
    size: Decimal
    best_bid: Decimal | None = None
    best_ask: Decimal | None = None


@dataclass(frozen=True, slots=True)
class BookDelta:
    """Changes that were made together, perhaps to several books."""

    changes: tuple[LevelChange, ...]
    venue_time: int = 0


@dataclass(frozen=True, slots=True)
class TickChange:
    """A new step between a book's prices."""

    asset: str
    tick: Decimal
    venue_time: int = 0


@dataclass(frozen=True, slots=True)
class Settlement:
    """The end of a market, and which of its assets pays, if the venue said."""

    assets: tuple[str, ...]
    winner: str | None
    venue_time: int = 0
    payout: float = 1  # of each of the winner's shares


Update = BookSnapshot | BookDelta | TickChange | Settlement


def assets_of(update: Update) -> list[str]:
    if isinstance(update, BookDelta):
        return [change.asset for change in update.changes]
    return list(update.assets) if isinstance(update, Settlement) else [update.asset]
