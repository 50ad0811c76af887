"""What the market service needs of a venue that trades now."""

import asyncio
from typing import Protocol

from plyodds_market.model.state import VenueState


class VenueFeed(Protocol):
    """Keeps `venue` current while it runs, and sets `news` after each change.

    It must `doubt` any book that may have missed a change, and confirm the quiet ones.
    """

    venue: VenueState
    news: asyncio.Event

    async def run(self) -> None: ...
