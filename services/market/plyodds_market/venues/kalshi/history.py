"""Kalshi's past prices, as a recording has them."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from plyodds_market.settings import MarketSettings
from plyodds_market.venues.kalshi.rest import Kalshi
from plyodds_market.venues.kalshi.wire import as_sent, ticker_of


async def kalshi_history(
    address: str,
    start: datetime,
    end: datetime,
    settings: MarketSettings,
    progress: Callable[[int], None],
) -> list[dict[str, Any]]:
    """The series and the event, and then each market's candles."""
    messages: list[dict[str, Any]] = []
    async with Kalshi(settings) as kalshi:
        for event in await kalshi.events(ticker_of(address)):
            if series := await kalshi.series(event.series):
                messages.append({"series": as_sent([series])[0]})
            event = await kalshi.with_markets(event, archived=True)
            messages.append({"event": as_sent([event])[0]})
            for market in event.markets:
                candles = await kalshi.candles(event.series, market.ticker, start, end)
                messages.append({"ticker": market.ticker, "candlesticks": as_sent(candles)})
                progress(1)
    return messages
