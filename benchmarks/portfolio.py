"""Valuing 300 contracts on re-weighted runs, and sizing them together. All is generated.

Usage: OPENBLAS_NUM_THREADS=1 python -m benchmarks.portfolio
"""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from itertools import count, pairwise

import numpy as np

from benchmarks.clocked_round import stamp
from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.messages import Status, Watchlist
from plyodds_common.settings import Settings
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import Tournament
from plyodds_market.model.contracts import Contract, Fee, Listing
from plyodds_market.model.state import VenueState
from plyodds_market.model.updates import BookSnapshot
from plyodds_market.portfolio.plan import plan_orders
from plyodds_market.portfolio.problem import Position, Problem, Valued
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.fair_values import players_in
from plyodds_market.signals.generator import BookSource, SignalGenerator
from plyodds_simulator.formats.standings import standings
from plyodds_simulator.live import jobs
from plyodds_simulator.live.title_race import TitleRace
from tests.support import builders

TEAMS, DEPTH, POSITIONS = 206, 25, 40
MISPRICING = 0.3  # the deviation of a book's log odds from ours

DICE, SETTINGS = np.random.default_rng(0), MarketSettings()


def contracts_on(event: Tournament) -> list[Bet]:
    names = [row.team for row in standings(event)[:40]]
    matches = event.rounds[-1].matches[:20]
    texts = [f"{kind}:{n}" for kind in ("win", "top3", "top10", "points16") for n in names]
    texts += [f"place2:{name}" for name in names[:22]]
    texts += [f"ahead:{one}>{other}" for one, other in pairwise(names[:31])]
    texts += [f"match:{m.white}{how}{m.black}" for m in matches for how in ">="]
    games = [board.game for match in matches[:4] for board in match.boards]
    texts += [f"game:{game}={result}" for game in games for result in ("1-0", "1/2-1/2", "0-1")]
    return [parse_bet(text) for text in texts]


def listed(bet: Bet, p: float) -> Valued:
    odds = p / max(1 - p, 1e-3) * np.exp(DICE.normal(0, MISPRICING))
    mid, steps = round(odds / (1 + odds), 3), [0.005 + 0.002 * n for n in range(DEPTH)]
    bids, asks = (
        [(mid + way * s, DICE.uniform(20, 400)) for s in steps if 0 < mid + way * s < 1]
        for way in (-1, 1)
    )
    error = 0.015 if bet.game else 0.003
    return Valued(str(bet), bet, p, error, (bids, asks), Fee(0.05), 5, players_in(bet))


def timed(label: str, work: Callable[[], object], repeats: int, pause: float = 0) -> None:
    times = []
    for _ in range(repeats):
        time.sleep(pause)
        began = time.perf_counter(), time.thread_time()
        work()
        times.append((time.perf_counter() - began[0], time.thread_time() - began[1]))
    (median, cpu), (slow, _) = 1000 * np.percentile(times, [50, 99], axis=0)
    print(f"{label}: median {median:.1f} ms ({cpu:.1f} of CPU), 99th {slow:.1f} ms")


def valuing() -> Problem:
    event = builders.with_round_under_way(builders.swiss(teams=TEAMS, played=8))
    race, bets = TitleRace(builders.stamp(), timedelta(days=1)), contracts_on(event)
    for message in builders.round_messages(event):
        race.on_round(message)
    race.on_watchlist(Watchlist(**builders.stamp(), bets=tuple(bets)))
    fresh = jobs.fresh_run(inputs := race.inputs(), builders.MODEL, Settings())
    race.adopt(inputs, fresh.simulation.scenario, fresh.simulation.runs, fresh.bets)
    game, revisions = event.rounds[-1].matches[0].boards[0].game, count(1)

    def move() -> None:
        race.on_price(builders.price(game, DICE.dirichlet([8, 8, 8]), next(revisions)))
        race.forecast().model_dump_json()

    timed(f"{len(bets)} contracts on {Settings().runs:,} runs, price to forecast", move, 200)
    assert race.estimate
    values, _ = fresh.simulation.payouts.value(race.estimate.weights)
    return Problem([*map(listed, bets, values.tolist())], fresh.joint)


def sizing(problem: Problem) -> Problem:
    orders = plan_orders(problem, SETTINGS).orders
    some = DICE.permutation(len(problem.contracts))[:POSITIONS]
    held = {c.name: Position(100, 100 * c.p) for c in (problem.contracts[at] for at in some)}
    holding = replace(problem, held=held, standing=orders)
    for label, each in (("nothing held", problem), (f"{POSITIONS} positions held", holding)):
        found = len(plan_orders(each, SETTINGS).orders)
        timed(f"the portfolio, {label}, {found} orders", partial(plan_orders, each, SETTINGS), 20)
    return holding


def signalling(problem: Problem) -> None:
    venue = VenueState()
    venue.relist([Listing("w", "Winner", (Contract("1", "North"),))])
    generator = SignalGenerator(BookSource(venue), EventFile(), "test", SETTINGS)
    generator.take(builders.forecast({"North": 0.6}))
    cents, done = count(), threading.Event()

    def book_to_signal() -> None:
        now, size = datetime.now(UTC), Decimal(100)
        beat = Status(**stamp(), source="", round=1, games=0, games_finished=0)
        generator.fair_values.feed.note_delivery(beat, now)
        bid = Decimal(20 + next(cents) % 20) / 100
        venue.apply(BookSnapshot("1", {bid: size}, {Decimal("0.5"): size}), now)
        time.sleep(0)  # as the service does to publish, it lets go of the GIL and must get it back
        generator.update(stamp(), now, everything=False).signals[0].model_dump_json()

    def keep_planning() -> None:
        while not done.is_set():
            plan_orders(problem, SETTINGS)

    timed("a book's signal", book_to_signal, 500, pause=0.005)
    threading.Thread(target=keep_planning).start()
    try:
        timed("the same while plans are made without a break", book_to_signal, 500, pause=0.005)
    finally:
        done.set()


if __name__ == "__main__":
    signalling(sizing(valuing()))
