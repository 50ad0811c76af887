"""Gamma's description of what Polymarket lists, and its translation into contracts."""

import json
import re
from datetime import UTC, datetime
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, OnErrorOmit

from plyodds_common.errors import InputError
from plyodds_market.model.contracts import Contract, Fee, Listing, is_other
from plyodds_market.venues.wire import Wire

CHESS_TAG = "chess"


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


def _time(value: Any) -> datetime | None:
    """Gamma writes `2026-04-05 15:10:00+00`."""
    if not value:
        return None
    at = datetime.fromisoformat(str(value))
    return at if at.tzinfo else at.replace(tzinfo=UTC)


_Quoted = Annotated[tuple[str, ...], BeforeValidator(_unquoted)]
_Time = Annotated[datetime | None, BeforeValidator(_time)]


class _FeeSchedule(Wire):
    rate: float = Field(ge=0, le=1)
    exponent: float = Field(default=1, ge=0)


class GammaMarket(Wire):
    """One question with two outcomes."""

    slug: str | None = None
    question: str | None = None
    description: str | None = None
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
    starts_at: _Time = Field(default=None, alias="gameStartTime")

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
            question=self.question or "",
            fee=self._fee,
            active=self.active is not False,
            open=bool(asset) and not shut,
            other=bool(self.other) or is_other(label),
            colour=ending if ending in ("white", "black") else None,
            payout=self.prices[place] if settled and sum(self.prices) == 1 else None,
            min_size=self.min_size or 0,
            order_delay=self.order_delay or 0,
            rules=self.description or "",
        )

    @property
    def _fee(self) -> Fee | None:
        # `takerBaseFee` looks like the rate, and is not.
        if self.fees_enabled is False:
            return Fee(0)
        schedule = self.fee_schedule
        return Fee(schedule.rate, schedule.exponent) if schedule else None


class GammaEvent(Wire):
    """A group of markets, which we call a listing."""

    slug: str | None = None
    title: str | None = None
    markets: tuple[GammaMarket, ...] | None = None
    exclusive: bool | None = Field(default=None, alias="negRisk")
    synthetic: bool = False  # not Polymarket's: marks generated books

    def listing(self) -> Listing:
        markets = self.markets or ()
        return Listing(
            slug=self.slug or self.title or "",
            title=self.title or self.slug or "",
            contracts=tuple(each for market in markets for each in market.contracts()),
            starts_at=next((market.starts_at for market in markets if market.starts_at), None),
            synthetic=self.synthetic,
            exclusive=bool(self.exclusive),
        )


class GammaPage(Wire):
    """One page of a search for events."""

    events: tuple[OnErrorOmit[GammaEvent], ...]  # a stranger's odd event must not hide ours
    next_cursor: str | None = None
