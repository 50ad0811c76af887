"""A stand-in for Kalshi's REST service, with short pages and its limit on candles."""

import time
from decimal import Decimal

from starlette.responses import JSONResponse, Response
from starlette.routing import Route

PAGE = 2


def market(ticker, name, condition=None, **more):
    rule = f"If {condition or f'{name} wins'}, then the market resolves to Yes."
    fields = {"ticker": ticker, "yes_sub_title": name, "rules_primary": rule}
    return fields | {"status": "active", "result": ""} | more


def bids(yes, no, size=100):
    """Best last, and null for an empty side."""
    sides = {"yes_dollars": yes, "no_dollars": no}
    return {
        side: [[f"{Decimal(p):.4f}", f"{size:.2f}"] for p in sorted(prices)] or None
        for side, prices in sides.items()
    }


class Kalshi:
    def __init__(self):
        self.events, self.markets, self.archive, self.books, self.candles = {}, {}, {}, {}, {}
        self.multiplier, self.trading = 1, True
        self.refusals = {}  # a status for each path that has these words
        self.requests = []

    def list_event(self, ticker, *markets, title="Winner", **more):
        series = ticker.partition("-")[0]
        self.events[ticker] = {"event_ticker": ticker, "series_ticker": series, "title": title}
        self.events[ticker] |= more
        self.markets[ticker] = list(markets)

    def routes(self):
        return [Route("/{path:path}", self._answer)]

    async def _answer(self, request):
        path, query = request.path_params["path"], request.query_params
        self.requests.append((time.monotonic(), path, dict(request.headers)))
        for words, status in self.refusals.items():
            if words in path:
                return Response(status_code=status)
        if "candlesticks" in path and int(query["end_ts"]) - int(query["start_ts"]) > 300_000:
            return Response(status_code=400)
        found = self._find(path.split("/"), query)
        return Response(status_code=404) if found is None else JSONResponse(found)

    def _find(self, path, query):
        archived = {each["ticker"] for own in self.archive.values() for each in own}
        match path:
            case ["exchange", "status"]:
                return {"exchange_active": True, "trading_active": self.trading}
            case ["series"]:
                tickers = {event["series_ticker"] for event in self.events.values()}
                return {"series": [{"ticker": ticker} for ticker in sorted(tickers)] or None}
            case ["series", ticker]:
                return {"series": {"ticker": ticker, "fee_multiplier": self.multiplier}}
            case ["events"]:
                own = [
                    e for e in self.events.values() if e["series_ticker"] == query["series_ticker"]
                ]
                return _page("events", own, query)
            case ["events", ticker] if ticker in self.events:
                return {"event": self.events[ticker], "markets": None}
            case ["markets"]:
                listed = self.markets.get(query["event_ticker"], [])
                return _page("markets", [m | self._best(m["ticker"]) for m in listed], query)
            case ["historical", "markets"]:
                return _page("markets", self.archive.get(query["event_ticker"], []), query)
            case ["markets", ticker, "orderbook"] if ticker in self.books:
                return {"orderbook_fp": self.books[ticker]}
            case ["series", _, "markets", ticker, "candlesticks"] if ticker not in archived:
                return self._candles(ticker, query, "close_dollars")
            case ["historical", "markets", ticker, "candlesticks"] if ticker in archived:
                return self._candles(ticker, query, "close")
        return None

    def _best(self, ticker):
        book, nothing = self.books.get(ticker, {}), [["0.0000", "0.00"]]
        (bid, bid_size), (no, ask_size) = (
            (book.get(side) or nothing)[-1] for side in ("yes_dollars", "no_dollars")
        )
        return {
            "yes_bid_dollars": bid,
            "yes_bid_size_fp": bid_size,
            "yes_ask_dollars": str(1 - Decimal(no)),
            "yes_ask_size_fp": ask_size,
        }

    def _candles(self, ticker, query, close):
        candles = [
            {"end_period_ts": second, "yes_bid": {close: bid}, "yes_ask": {close: ask}}
            for second, bid, ask in self.candles.get(ticker, [])
            if int(query["start_ts"]) <= second <= int(query["end_ts"])
        ]
        return {"ticker": ticker, "candlesticks": candles}


def _page(name, items, query):
    start = int(query.get("cursor", 0))
    more = start + PAGE < len(items)
    return {name: items[start : start + PAGE] or None, "cursor": str(start + PAGE) * more}
