"""What is for sale: Gamma's description of an event, translated at the border."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, OnErrorOmit

from plyodds_common.chess.names import fold
from plyodds_common.errors import InputError
from plyodds_market.venues.polymarket.wire import Wire

CHESS_TAG = "chess"

_OTHER = re.compile(
    r"(any |all )?(an)?others?( (country|countries|nation|team|player)s?)?|(the )?field"
)
_DRAW = re.compile(r"draw\b")
_ROUND = re.compile(r"\b(?:round|game)\s+(\d{1,3})\b|-r(\d{1,3})$", re.IGNORECASE)
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Fee:
    """What a taker pays on top of the price."""

    rate: float
    exponent: float = 1

    def per_share(self, price: float) -> float:
        return float(self.rate * (price * (1 - price)) ** self.exponent)


@dataclass(frozen=True)
class Contract:
    """A share that pays 1 if `label` comes about."""

    asset: str
    label: str
    fee: Fee | None = None  # None where the market does not say
    active: bool = True  # false for a slot that is kept for a later name
    open: bool = True
    other: bool = False  # it pays on everyone who is not listed
    colour: str | None = None  # as the market's slug has it
    payout: float | None = None
    min_size: float = 0
    order_delay: float = 0  # seconds for which a taker's order is held

    @property
    def draw(self) -> bool:
        return bool(_DRAW.match(fold(self.label)))


@dataclass(frozen=True)
class Listing:
    """One of Polymarket's events."""

    slug: str
    title: str
    contracts: tuple[Contract, ...]
    starts_at: datetime | None = None
    synthetic: bool = False
    chosen: bool = True  # by the user; false if we only came across it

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


def event_slug(address: str) -> str:
    """From a page's address, or the slug itself."""
    parts = [part for part in urlsplit(address.strip()).path.split("/") if part]
    if "event" in parts[:-1]:
        parts = [parts[parts.index("event") + 1]]
    if not parts or not re.fullmatch(r"[\w-]+", parts[-1], re.ASCII):
        raise InputError(f"{address!r} is not the address or slug of a Polymarket event")
    return parts[-1]


def _unquoted(value: Any) -> Any:
    """Gamma sends arrays as JSON text inside a string."""
    return json.loads(value or "[]") if isinstance(value, str) else value or []


def _moment(value: Any) -> datetime | None:
    """Gamma writes `2026-04-05 15:10:00+00`."""
    if not value:
        return None
    at = datetime.fromisoformat(str(value))
    return at if at.tzinfo else at.replace(tzinfo=UTC)


_Quoted = Annotated[tuple[str, ...], BeforeValidator(_unquoted)]
_Moment = Annotated[datetime | None, BeforeValidator(_moment)]


class _FeeSchedule(Wire):
    rate: float = Field(ge=0, le=1)
    exponent: float = Field(default=1, ge=0)


class GammaMarket(Wire):
    slug: str | None = None
    question: str | None = None
    title: str | None = Field(default=None, alias="groupItemTitle")
    version: str | None = None
    outcomes: _Quoted = ()
    prices: Annotated[tuple[float, ...], BeforeValidator(_unquoted)] = Field(
        default=(), alias="outcomePrices"
    )
    token_ids: _Quoted = Field(default=(), alias="clobTokenIds")
    position_ids: _Quoted = Field(default=(), alias="positionIds")
    active: bool | None = None
    closed: bool | None = None
    accepting_orders: bool | None = Field(default=None, alias="acceptingOrders")
    other: bool | None = Field(default=None, alias="negRiskOther")
    fees_enabled: bool | None = Field(default=None, alias="feesEnabled")
    fee_schedule: _FeeSchedule | None = Field(default=None, alias="feeSchedule")
    min_size: float | None = Field(default=None, alias="orderMinSize")
    order_delay: float | None = Field(default=None, alias="secondsDelay")
    starts_at: _Moment = Field(default=None, alias="gameStartTime")

    def contracts(self) -> list[Contract]:
        """The Yes side alone, as No is the same liquidity; or both sides, where they are names."""
        assets = self.position_ids if self.version == "v2" else self.token_ids
        contracts = []
        for place, outcome in enumerate(self.outcomes or ("Yes",)):
            label = self._label if outcome.lower() == "yes" else outcome
            if label and outcome.lower() != "no":
                asset = assets[place] if place < len(assets) else ""
                contracts.append(self._contract(asset, label.strip(), place))
        return contracts

    @property
    def _label(self) -> str | None:
        asked = re.match(r"Will (?:the )?(.+?) win\b", self.question or "")
        return self.title or (asked[1] if asked else self.question)

    def _contract(self, asset: str, label: str, place: int) -> Contract:
        ending = (self.slug or "").rpartition("-")[2]
        settled = self.closed and place < len(self.prices) and set(self.prices) <= {0, 0.5, 1}
        shut = self.active is False or self.closed or self.accepting_orders is False
        return Contract(
            asset=asset,
            label=label,
            fee=self._fee,
            active=self.active is not False,
            open=bool(asset) and not shut,
            other=bool(self.other) or is_other(label),
            colour=ending if ending in ("white", "black") else None,
            payout=self.prices[place] if settled and sum(self.prices) == 1 else None,
            min_size=self.min_size or 0,
            order_delay=self.order_delay or 0,
        )

    @property
    def _fee(self) -> Fee | None:
        # `takerBaseFee` looks like the rate, and is not.
        if self.fees_enabled is False:
            return Fee(0)
        schedule = self.fee_schedule
        return Fee(schedule.rate, schedule.exponent) if schedule else None


class GammaEvent(Wire):
    slug: str | None = None
    title: str | None = None
    markets: tuple[GammaMarket, ...] | None = None
    synthetic: bool = False  # not Polymarket's: marks generated books

    def listing(self) -> Listing:
        markets = self.markets or ()
        return Listing(
            slug=self.slug or self.title or "",
            title=self.title or self.slug or "",
            contracts=tuple(each for market in markets for each in market.contracts()),
            starts_at=next((market.starts_at for market in markets if market.starts_at), None),
            synthetic=self.synthetic,
        )


class GammaPage(Wire):
    events: tuple[OnErrorOmit[GammaEvent], ...]  # a stranger's odd event must not hide ours
    next_cursor: str | None = None


def is_other(label: str) -> bool:
    return bool(_OTHER.fullmatch(fold(label)))
