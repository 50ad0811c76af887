"""Polymarket's past prices, as a recording has them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from plyodds_market.settings import MarketSettings
from plyodds_market.venues.polymarket.gamma import event_slug
from plyodds_market.venues.polymarket.rest import Polymarket


async def polymarket_history(
    address: str,
    start: datetime,
    end: datetime,
    settings: MarketSettings,
    progress: Callable[[int], None],
) -> list[dict[str, Any]]:
    """The event as Gamma describes it, and then its contracts' prices."""
    slug = event_slug(address)
    async with Polymarket(settings) as polymarket:
        listing, messages = await polymarket.event(slug), [await polymarket.event_as_sent(slug)]
        for asset in filter(None, (each.asset for each in listing.contracts)):
            prices = await polymarket.history(asset, start, end)
            points = [each.model_dump(mode="json") for each in prices]
            messages.append({"asset_id": asset, "history": points})
            progress(1)
    return messages
