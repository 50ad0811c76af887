"""A stand-in for Polymarket: Gamma, the CLOB, its socket, and a receiver of alerts."""

import asyncio
import json
import time
from collections import deque

from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute


def contract(label, asset, **more):
    assets = json.dumps([asset, f"{asset}9"])
    return {"groupItemTitle": label, "outcomes": '["Yes", "No"]', "clobTokenIds": assets} | more


def levels(*prices, size=1000):
    return [{"price": price, "size": str(size)} for price in prices]


class Polymarket:
    def __init__(self):
        self.events, self.books, self.history = {}, {}, {}
        self.subscribed, self.connections, self.alerts = set(), 0, []
        self.rest_is_down = self.snapshots_are_lost = self.receiver_hangs = False
        self._sockets = []

    def list_event(self, slug, *contracts, title="Winner"):
        self.events[slug] = {"slug": slug, "title": title, "markets": list(contracts)}

    def set_book(self, asset, bids, asks):
        """Without telling any socket."""
        now = str(time.time_ns() // 10**6)
        sides = {"bids": levels(*bids), "asks": levels(*asks)}
        self.books[asset] = {"event_type": "book", "asset_id": asset, "timestamp": now, **sides}

    def add_bid(self, asset, price, **more):
        self.books[asset]["bids"] += levels(price)
        change = {"asset_id": asset, "side": "BUY", **levels(price)[0], **more}
        self.send({"event_type": "price_change", "price_changes": [change]})

    def send(self, message):
        """None closes the sockets."""
        for waiting in self._sockets:
            waiting.append(json.dumps(message) if isinstance(message, dict) else message)

    def routes(self):
        return [
            WebSocketRoute("/ws", self._socket),
            Route("/alerts", self._alert, methods=["POST"]),
            Route("/{path:path}", self._answer, methods=["GET", "POST"]),
        ]

    async def _answer(self, request):
        query, found = request.query_params, None
        match request.path_params["path"].split("/"):
            case ["events", "keyset"]:
                found = {"events": list(self.events.values())}
            case ["events", "slug", slug]:
                found = self.events.get(slug)
            case ["prices-history"]:
                found = {"history": self.history.get(query["market"], [])}
            case _ if self.rest_is_down:
                return Response(status_code=503)
            case ["book"]:
                found = self.books.get(query["token_id"])
            case ["books"]:
                found = [self.books.get(each["token_id"]) for each in await request.json()]
                found = found if all(found) else None
        return Response(status_code=404) if found is None else JSONResponse(found)

    async def _alert(self, request):
        self.alerts.append(await request.json())
        while self.receiver_hangs:
            await asyncio.sleep(0.02)
        return Response()

    async def _socket(self, socket):
        await socket.accept()
        self.connections += 1
        self._sockets.append(waiting := deque())
        sending = asyncio.create_task(self._send(socket, waiting))
        try:
            async for text in socket.iter_text():
                if text == "PING":
                    waiting.append("PONG")
                elif (asked := json.loads(text)).get("operation") != "unsubscribe":
                    self.subscribed |= set(asked["assets_ids"])
                    books = [self.books[a] for a in asked["assets_ids"] if a in self.books]
                    waiting.append(json.dumps([] if self.snapshots_are_lost else books))
        finally:
            sending.cancel()

    async def _send(self, socket, waiting):
        while True:
            while waiting:
                text = waiting.popleft()
                await (socket.close() if text is None else socket.send_text(text))
            await asyncio.sleep(0.005)
