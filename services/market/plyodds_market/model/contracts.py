"""What is for sale, at any venue."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime

from plyodds_common.chess.names import fold
from plyodds_common.messages.trading import POLYMARKET

KALSHI = "kalshi"

_OTHER = re.compile(
    r"(any |all )?(an)?others?( (country|countries|nation|team|player)s?)?|(the )?field"
)
_DRAW = re.compile(r"draw\b|tie$")
_ROUND = re.compile(r"\b(?:round|game)\s+(\d{1,3})\b|-r(\d{1,3})$", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Fee:
    """A fee schedule: what a taker pays on top of the price."""

    rate: float
    exponent: float = 1
    rounding: float = 0  # an order's cost, fee included, is rounded up to a multiple of this

    def per_share(self, price: float) -> float:
        return float(self.rate * (price * (1 - price)) ** self.exponent)

    def outlay(self, fills: Iterable[tuple[float, float]], buying: bool) -> float:
        """All that one order costs, from its prices and shares. To sell is to buy the opposite."""
        total = math.fsum(
            shares * ((price if buying else 1 - price) + self.per_share(price))
            for price, shares in fills
        )
        step = self.rounding
        return math.ceil(round(total / step, 6)) * step if step else total


@dataclass(frozen=True)
class Contract:
    """A share that pays 1 if `label` comes about."""

    asset: str
    label: str
    question: str = ""  # in the venue's words, where it has any
    fee: Fee | None = None  # None where the market does not say
    active: bool = True  # false for a slot that is kept for a later name
    open: bool = True
    other: bool = False  # it pays on everyone who is not listed
    colour: str | None = None  # as the market's slug has it
    payout: float | None = None
    min_size: float = 0
    order_delay: float = 0  # seconds for which a taker's order is held
    rules: str = field(default="", hash=False)  # the small print, in the venue's words

    @property
    def draw(self) -> bool:
        return bool(_DRAW.match(fold(self.label)))


@dataclass(frozen=True)
class Listing:
    """A venue's group of contracts on one question."""

    slug: str
    title: str
    contracts: tuple[Contract, ...]
    starts_at: datetime | None = None
    synthetic: bool = False
    chosen: bool = True  # by the user; false if we only came across it
    venue: str = POLYMARKET
    exclusive: bool = False  # the venue says that its contracts pay no more than 1 between them

    @property
    def is_game(self) -> bool:
        return len(self.contracts) <= 3 and any(contract.draw for contract in self.contracts)

    @property
    def round(self) -> int | None:
        found = _ROUND.search(self.title) or _ROUND.search(self.slug)
        return int(found[1] or found[2]) if found else None

    @property
    def day(self) -> date | None:
        if self.starts_at:
            return self.starts_at.astimezone(UTC).date()
        with suppress(ValueError):
            return date.fromisoformat("".join(_DAY.findall(self.slug)))
        return None


def is_other(label: str) -> bool:
    return bool(_OTHER.fullmatch(fold(label)))
