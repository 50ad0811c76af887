"""Trying each kind of request that we make of Kalshi, for `plyodds doctor`."""

from plyodds_common.runtime.diagnostics import Finding
from plyodds_market.settings import MarketSettings
from plyodds_market.venues.http import KeyNeededError, VenueError
from plyodds_market.venues.kalshi.rest import Kalshi
from plyodds_market.venues.kalshi.wire import Event

_MOST_SERIES = 30


async def check_kalshi(settings: MarketSettings) -> list[Finding]:
    subject = "Kalshi events"
    async with Kalshi(settings, attempts=1) as kalshi:
        try:
            status, series = await kalshi.status(), await kalshi.chess_series()
            events = [e for s in series[:_MOST_SERIES] for e in await kalshi.open_events(s.ticker)]
        except VenueError as error:
            return [Finding(subject, False, str(error))]
        detail = f"open chess events: {', '.join(e.event_ticker for e in events) or 'none'}"
        detail += "" if status.trading_active else "; trading is paused"
        return [
            Finding(subject, True, detail),
            Finding("Kalshi books", *await _book(kalshi, events)),
        ]


async def _book(kalshi: Kalshi, events: list[Event]) -> tuple[bool, str]:
    try:
        contracts = (await kalshi.with_markets(events[0])).listing(None).contracts if events else ()
        ticker = next((each.asset for each in contracts if each.open), None)
        if ticker is None:
            return True, "there is no open chess book to read"
        try:
            book = await kalshi.book(ticker)
        except KeyNeededError:
            return True, "depth needs a key, so only the best bid and ask are read"
    except VenueError as error:
        return False, str(error)
    if book is None:
        return False, f"no book for {ticker}, which is listed as open"
    return True, f"read a book of {len([*book.bids, *book.asks])} levels"
