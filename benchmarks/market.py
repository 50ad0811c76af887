"""Signals for 45 outcomes, and book deltas on one core. The books are generated.

Usage: python -m benchmarks.market
"""

import json
import os
import random
import time
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np

from benchmarks.clocked_round import stamp
from benchmarks.peak_memory import resident_bytes
from plyodds_common.messages import Status
from plyodds_common.tournament.event_file import EventFile
from plyodds_market.model.contracts import Contract, Listing
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.generator import BookSource, SignalGenerator
from plyodds_market.venues.polymarket.feed import PolymarketFeed
from plyodds_market.venues.polymarket.socket import BookSocket
from tests.support.builders import forecast

TEAMS, OUTCOMES, DEPTH = 206, 45, 25
DELTAS_A_BATCH = 250  # what gathers between two updates at 5,000 a second

DICE, SETTINGS = random.Random(0), MarketSettings()
BOOKS = PolymarketFeed([], SETTINGS)
GENERATOR = SignalGenerator(BookSource(BOOKS.venue), EventFile(), "test", SETTINGS)
CHANNEL = BookSocket(SETTINGS, BOOKS.hear, lambda _: None)


def level(side: str, place: int) -> dict[str, str]:
    price = 0.029 - place / 1000 if side == "BUY" else 0.031 + place / 1000
    return {"price": f"{price:.3f}", "size": str(DICE.randint(10, 999))}


def delta() -> str:
    side = DICE.choice(["BUY", "SELL"])
    change = {"asset_id": str(DICE.randrange(OUTCOMES)), "side": side}
    changes = [change | level(side, DICE.randrange(DEPTH))]
    return json.dumps({"event_type": "price_change", "price_changes": changes})


def publish(everything: bool) -> int:
    update = GENERATOR.update(stamp(), datetime.now(UTC), everything)
    for message in (*update.signals, *update.books):
        message.model_dump_json()
    return sum(not signal.withheld for signal in update.signals)


def timed(label: str, prepare: Callable[[], None], everything: bool) -> None:
    times, signals = [], 0
    for _ in range(500):
        beat = Status(**stamp(), source="", round=1, games=0, games_finished=0)
        GENERATOR.fair_values.feed.note_delivery(beat, beat.produced_at)
        prepare()
        began = time.perf_counter()
        signals += publish(everything)
        times.append(1000 * (time.perf_counter() - began))
    median, slow = np.percentile(times, [50, 99])
    print(f"{label}: {signals / 500:.1f} signals, median {median:.2f} ms, 99th {slow:.2f} ms")


def new_forecast() -> None:
    odds = {f"Team {n}": DICE.random() / 20 * (n < OUTCOMES) for n in range(TEAMS)}
    GENERATOR.fair_values.take(forecast(odds).model_copy(update={"produced_at": datetime.now(UTC)}))


def main() -> None:
    contracts = tuple(Contract(str(n), f"Team {n}") for n in range(OUTCOMES))
    BOOKS.venue.relist([Listing("w", "Winner", contracts)])
    for asset in range(OUTCOMES):
        bids, asks = ([level(side, n) for n in range(DEPTH)] for side in ("BUY", "SELL"))
        BOOKS.hear(CHANNEL, json.dumps({"asset_id": str(asset), "bids": bids, "asks": asks}))
    timed("a forecast", new_forecast, everything=True)
    timed("a book update", lambda: BOOKS.hear(CHANNEL, delta()), everything=False)
    deltas = [delta() for _ in range(50_000)]
    for _ in range(5):
        began = time.process_time()
        for count, text in enumerate(deltas):
            BOOKS.hear(CHANNEL, text)
            if count % DELTAS_A_BATCH == 0:
                publish(everything=False)
        rate, size = len(deltas) / (time.process_time() - began), resident_bytes(os.getpid()) / 1e6
        print(f"{rate:,.0f} deltas per CPU second, with their signals and books; {size:.0f} MB")


if __name__ == "__main__":
    main()
