"""Asking a venue once: how its listings fit a tournament, and what their prices were."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from plyodds_common.errors import InputError
from plyodds_market.model.contracts import Listing
from plyodds_market.settings import market_settings
from plyodds_market.signals.contract_matching import UNKNOWN_NAME, ContractMatcher
from plyodds_market.signals.wording import EventName
from plyodds_market.venues.kalshi.history import kalshi_history
from plyodds_market.venues.kalshi.rest import Kalshi
from plyodds_market.venues.kalshi.wire import is_kalshi, ticker_of
from plyodds_market.venues.polymarket.gamma import CHESS_TAG, event_slug
from plyodds_market.venues.polymarket.history import polymarket_history
from plyodds_market.venues.polymarket.rest import Polymarket


@dataclass(frozen=True)
class LookedUp:
    """How one listing's contracts fit our event."""

    listing: Listing
    matched: int
    strangers: tuple[str, ...]  # the names that fit nobody
    doubt: str | None = None  # why its wording was not recognised


def look_up(address: str, names: Collection[str], event: EventName) -> list[LookedUp]:
    """`names` are the teams, or the players. Of a series, only the events that fit, if any do."""
    found = [_fit(listing, names, event) for listing in asyncio.run(_listings(address))]
    return [each for each in found if each.matched] or found


def download_history(
    addresses: Sequence[str], start: datetime, end: datetime, progress: Callable[[int], None]
) -> list[dict[str, Any]]:
    messages, settings = [], market_settings()
    for address in addresses:
        history = kalshi_history if is_kalshi(address) else polymarket_history
        messages += asyncio.run(history(address, start, end, settings, progress))
    if not any(each.get("history") or each.get("candlesticks") for each in messages):
        raise InputError(f"there are no prices from {start:%F} to {end:%F}; see --start")
    return messages


async def _listings(address: str) -> list[Listing]:
    if is_kalshi(address):
        async with Kalshi(market_settings()) as kalshi:
            events = await kalshi.events(ticker_of(address))
            return [(await kalshi.with_markets(each)).listing(None) for each in events]
    if (slug := event_slug(address)) == CHESS_TAG:
        return [Listing(slug, "", ())]
    async with Polymarket(market_settings()) as polymarket:
        return [replace(await polymarket.event(slug), slug=slug)]


def _fit(listing: Listing, names: Collection[str], event: EventName) -> LookedUp:
    matcher = ContractMatcher({}, {})
    if listing.is_game:
        sides = [each.label for each in listing.contracts if not each.draw]
        fits = {label: sum(matcher.names.could_be(label, n) for n in names) for label in sides}
        strangers = tuple(label for label in sides if fits[label] != 1)
        return LookedUp(listing, len(sides) - len(strangers), strangers)
    found = matcher.match(listing, event, names)
    reasons = {c.label: why for c, why in found.unmatched.items() if names and not c.other}
    strangers = tuple(label for label, why in reasons.items() if why.startswith(UNKNOWN_NAME))
    doubt = next((why for label, why in reasons.items() if label not in strangers), None)
    return LookedUp(listing, len(found.targets), strangers, doubt)
