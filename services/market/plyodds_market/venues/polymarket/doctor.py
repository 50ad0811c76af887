"""One request to each of Polymarket's services, for `plyodds doctor`."""

import asyncio
import json

from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from plyodds_common.runtime.diagnostics import Finding
from plyodds_market.model.contracts import Listing
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.http import VenueError
from plyodds_market.venues.polymarket.rest import Polymarket

_TIMEOUT_SECONDS = 10
_NO_ASSET = "0"


async def check_polymarket(settings: MarketSettings) -> list[Finding]:
    async with Polymarket(settings, attempts=1) as polymarket:
        gamma, listings = await _check_gamma(polymarket)
        assets = (c.asset for listing in listings for c in listing.contracts if c.open)
        asset = next(assets, _NO_ASSET)
        others = _check_clob(polymarket, asset), _check_socket(settings.clob_socket_url, asset)
        return [gamma, *await asyncio.gather(*others)]


async def _check_gamma(polymarket: Polymarket) -> tuple[Finding, list[Listing]]:
    subject = "Polymarket events"
    try:
        listings = await polymarket.chess_events(pages=1)
    except VenueError as error:
        return Finding(subject, False, str(error)), []
    slugs = [listing.slug for listing in listings if not listing.is_game]
    detail = f"open games: {len(listings) - len(slugs)}; other events: {', '.join(slugs) or 'none'}"
    return Finding(subject, True, detail), listings


async def _check_clob(polymarket: Polymarket, asset: str) -> Finding:
    subject = "Polymarket books"
    try:
        book = await polymarket.book(asset)
    except VenueError as error:
        return Finding(subject, False, str(error))
    if book:
        return Finding(subject, True, f"read a book of {len([*book.bids, *book.asks])} levels")
    if asset == _NO_ASSET:
        return Finding(subject, True, "it answers, but there is no open chess book to read")
    return Finding(subject, False, f"no book for {asset}, which Gamma lists as open")


async def _check_socket(url: str, asset: str) -> Finding:
    subject = "Polymarket socket"
    try:
        async with asyncio.timeout(_TIMEOUT_SECONDS), connect(url, close_timeout=1) as socket:
            await socket.send(json.dumps({"type": "market", "assets_ids": [asset]}))
            await socket.send("PING")
            await socket.recv()
    except (OSError, WebSocketException) as error:
        return Finding(subject, False, f"cannot use {url} ({str(error) or 'no answer'})")
    return Finding(subject, True, "it answers")
