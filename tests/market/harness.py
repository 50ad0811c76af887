"""A market service in the test's own process, with live books from a stand-in."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from plyodds.runtime.market_wiring import build_market
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import Status, topics
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.event_file import EventFile
from tests.support.builders import collect, forecast, heartbeat, started, until

TOPIC_OF = {topic.message: topic for topic in topics.ALL}
ODDS = {"North": 0.6, "North 2": 0.25, "South": 0.1, "West": 0.05}


def live(message, at=None):
    at = at or datetime.now(UTC)
    times = dict.fromkeys(("event_time", "observed_at", "produced_at"), at)
    return message.model_copy(update={"origin": "live", **times})


class Trading:
    def __init__(self, store, status, listings=("w",)):
        self.bus, self.status = MemoryBus(), status
        file = EventFile(polymarket=listings)
        self.market = build_market(self.bus, store, file, None, True, "test")
        self.signals = collect(self.bus, topics.SIGNALS, "signals")
        self.states = collect(self.bus, topics.MARKETS, "states")
        self.portfolios = collect(self.bus, topics.PORTFOLIOS, "portfolios")
        self.watchlists = collect(self.bus, topics.WATCHLISTS, "watchlists")

    async def run(self):
        """The source's heartbeats, for as long as it has a `status`."""
        while True:
            await self.tell(*filter(None, [self.status]))
            await asyncio.sleep(0.2)

    async def tell(self, *messages):
        for message in messages:
            if isinstance(message, Status):
                self.status = message
            await self.bus.publish(TOPIC_OF[type(message)], live(message))

    async def says(self, outcome="North", **fields):
        def latest():
            signal = next((s for s in reversed(self.signals) if s.outcome == outcome), None)
            return signal if signal and fields.items() <= dict(signal).items() else None

        await until(latest)
        return latest()


@asynccontextmanager
async def trading(store=None, listings=("w",), **status):
    market = Trading(store or MemoryStore(), heartbeat(0, **status), listings)
    async with started(market.bus, market.market, market):
        await market.tell(market.status, forecast(ODDS))
        yield market
