"""Trying every venue, for `plyodds doctor`."""

import asyncio

from plyodds_common.runtime.diagnostics import Finding
from plyodds_market.settings import market_settings
from plyodds_market.venues.kalshi.doctor import check_kalshi
from plyodds_market.venues.polymarket.doctor import check_polymarket


def check_sources() -> list[Finding]:
    async def check() -> list[Finding]:
        settings = market_settings()
        first, second = await asyncio.gather(check_polymarket(settings), check_kalshi(settings))
        return first + second

    return asyncio.run(check())
