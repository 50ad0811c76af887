"""Asking Polymarket once: how an event fits a tournament, and what its prices were."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from plyodds_common.errors import InputError
from plyodds_market.model.contracts import Listing
from plyodds_market.settings import market_settings
from plyodds_market.signals.contract_matching import ContractMatcher
from plyodds_market.signals.wording import EventName
from plyodds_market.venues.polymarket.gamma import CHESS_TAG, event_slug
from plyodds_market.venues.polymarket.rest import Polymarket

EVERYONE_ELSE = "everyone not listed"
DRAW = "a draw"


@dataclass(frozen=True)
class LookedUp:
    """How one listing's contracts fit our names."""

    slug: str
    matched: dict[str, str]  # our name, by contract
    unmatched: tuple[str, ...]


def look_up(address: str, names: Iterable[str], event: str) -> LookedUp:
    """`names` are the teams, or the players. It raises a `PlyoddsError` if there is no event."""
    slug = event_slug(address)
    if slug == CHESS_TAG:
        return LookedUp(slug, {}, ())
    listing, ours, matcher = asyncio.run(_fetch(slug)), list(names), ContractMatcher({}, {})
    if listing.is_game:
        fits = {
            c.label: [DRAW] if c.draw else [n for n in ours if matcher.names.could_be(c.label, n)]
            for c in listing.contracts
        }
        matched = {label: found[0] for label, found in fits.items() if len(found) == 1}
        return LookedUp(slug, matched, tuple(label for label in fits if label not in matched))
    found = matcher.match(listing, EventName(event), ours)
    matched = {
        contract.label: EVERYONE_ELSE if contract.other else " ".join(target.names)
        for contract, target in found.targets.items()
    }
    return LookedUp(slug, matched, tuple(contract.label for contract in found.unmatched))


def download_history(
    addresses: Sequence[str], start: datetime, end: datetime, progress: Callable[[int], None]
) -> list[dict[str, Any]]:
    """As a recording has them: each event as Gamma describes it, and then its contracts' prices."""

    async def fetch() -> list[dict[str, Any]]:
        messages = []
        async with Polymarket(market_settings()) as polymarket:
            for slug in map(event_slug, addresses):
                listing = await polymarket.event(slug)
                messages.append(await polymarket.event_as_sent(slug))
                for asset in filter(None, (each.asset for each in listing.contracts)):
                    prices = await polymarket.history(asset, start, end)
                    points = [each.model_dump(mode="json") for each in prices]
                    messages.append({"asset_id": asset, "history": points})
                    progress(1)
        return messages

    messages = asyncio.run(fetch())
    if not any(message.get("history") for message in messages):
        raise InputError(f"Polymarket has no prices from {start:%F} to {end:%F}; see --start")
    return messages


async def _fetch(slug: str) -> Listing:
    async with Polymarket(market_settings()) as polymarket:
        return await polymarket.event(slug)
