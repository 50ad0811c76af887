"""Random play, corrections, stalls and restarts through the cores of pricer, simulator and market.

Time is simulated, and each partition is a queue that can stall alone.
"""

import random
from collections import defaultdict, deque
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from itertools import count

import chess
import pytest

from plyodds_common.chess.line_hash import line_hashes
from plyodds_common.messages import Game, Price, Status
from plyodds_common.settings import Settings
from plyodds_common.tournament.event_file import EventFile
from plyodds_common.tournament.model import (
    Board,
    Match,
    Player,
    RoundSheet,
    Rules,
    Team,
    Tournament,
)
from plyodds_market.model.contracts import Contract, Listing
from plyodds_market.model.state import VenueState
from plyodds_market.model.updates import BookDelta, BookSnapshot, LevelChange
from plyodds_market.portfolio.plan import plan_orders
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.generator import BookSource, SignalGenerator
from plyodds_pricer.game_pricer import GamePricer
from plyodds_simulator.live import jobs
from plyodds_simulator.live.title_race import TitleRace
from tests.market.harness import live
from tests.support.builders import MODEL, START, analysis, game, heartbeat, round_messages, stamp

WHITE, BLACK = (Player(name=name, rating=2700, team=name) for name in ("Alpha", "Beta"))
PAIRING = Match(
    table=1,
    white="Alpha",
    black="Beta",
    boards=(Board(board=1, game="g", white=WHITE, black=BLACK),),
)
TEAMS = tuple(Team(name=p.name, number=n, squad=(p,)) for n, p in enumerate((WHITE, BLACK), 1))
MATCH = Tournament(Rules(format="match", rounds=2), TEAMS, (RoundSheet(matches=(PAIRING,)),))
LISTINGS = [
    Listing("w", "Winner", (Contract("title", "Alpha"),)),
    Listing("g", "Round 1", tuple(Contract(name, name) for name in ("Alpha", "Draw", "Beta"))),
]
ASSETS = ("title", "Alpha", "Draw", "Beta")
QUEUES = (
    *("engine games", "pricer games", "pricer analyses", "simulator prices"),
    *("market games", "market prices", "market forecasts", "market status"),
)
SETTINGS = MarketSettings()
STEP = timedelta(seconds=0.5)


class Line:
    def __init__(self, seed, models):
        self.dice, self.now, self.revisions = random.Random(seed), START, count(10)
        self.queues, self.stalled_until = defaultdict(deque), defaultdict(lambda: START)
        self.board, self.revised = chess.Board(), {}
        self.on_board_until = {}  # by line
        self.bids, self.bid_until = dict.fromkeys(ASSETS, Decimal("0.02")), {}
        self.pricer, self.race = GamePricer(models, MODEL, 1), TitleRace(stamp(), timedelta(days=1))
        self.rounds = [live(each, START) for each in round_messages(MATCH)]
        for each in self.rounds:
            self.race.on_round(each)
        fresh = jobs.fresh_run(inputs := self.race.inputs(), MODEL, Settings(runs=2000)).simulation
        self.race.adopt(inputs, fresh.scenario, fresh.runs)
        self.lines_behind = defaultdict(set)  # by whether it is on the game, and model
        self.saved, self.signals, self.heard_at = {}, {}, START
        self.restart_market()
        self.publish_game()

    def restart_market(self):
        self.venue = VenueState()
        self.venue.relist(LISTINGS)
        self.market = SignalGenerator(BookSource(self.venue), EventFile(), "test", SETTINGS)
        self.market.signals, self.planning = dict(self.signals), None
        for message in (*self.rounds, *self.saved.values()):
            self.market.fair_values.take(message)

    def send(self, message, *queues):
        for queue in queues:
            self.queues[queue].append(live(message, self.now))

    def publish_game(self):
        moves = tuple(move.uci() for move in self.board.move_stack)
        own = {"moves": moves, "clocks": (None,) * len(moves), "revision": next(self.revisions)}
        self.game = game(white=WHITE, black=BLACK).model_copy(update=own)
        self.revised["g"] = self.game.revision
        self.send(self.game, "engine games", "pricer games", "market games")

    def play(self):
        roll, board = self.dice.random(), self.board
        if roll < 0.04 and board.move_stack:
            board.pop()  # taken back, or corrected
        if 0.02 < roll < 0.15 and not board.is_game_over():
            board.push(self.dice.choice(list(board.legal_moves)))
        if roll < 0.17:
            self.publish_game()
        self.on_board_until[line_hashes(None, self.game.moves)[-1]] = self.now

    def trade(self, market_runs):
        asset, ms = self.dice.choice(ASSETS), int(1000 * self.now.timestamp())
        self.bids[asset] = Decimal(self.dice.randint(1, 4)) / 100
        for each in ASSETS:
            self.bid_until[each, float(self.bids[each])] = self.now
            if market_runs:
                book = BookSnapshot(each, {self.bids[each]: 999}, {Decimal("0.06"): 999})
                self.venue.apply(replace(book, venue_time=ms), self.now)
        overtaken = LevelChange(asset, "bid", Decimal("0.05"), Decimal(999))
        if market_runs:
            self.venue.apply(BookDelta((overtaken,), ms - 100), self.now)

    def waiting(self, name):
        queue = self.queues[name]
        while queue and self.now >= self.stalled_until[name]:
            yield queue[0] if self.dice.random() < 0.1 else queue.popleft()  # some come twice

    def price(self):
        for state in self.waiting("engine games"):
            for ply in self.dice.sample(range(len(state.moves) + 1), len(state.moves) + 1):
                probe = analysis(state, ply, score=self.dice.randint(-150, 150))
                deep = probe.search.model_copy(update={"nodes": 400_000, "scores": (ply,)})
                self.send(probe, "pricer analyses")
                if ply + 2 > len(state.moves):
                    self.send(probe.model_copy(update={"search": deep}), "pricer analyses")
        prices = [p for each in self.waiting("pricer games") for p in self.pricer.on_game(each)]
        prices += (p for a in self.waiting("pricer analyses") for p in self.pricer.on_analysis(a))
        for price in (each for each in prices if each.current):
            self.saved[Price] = live(price, self.now)
            self.send(price, "simulator prices", "market prices")
            for p in price.odds:
                self.lines_behind[True, p].add(price.line)

    def simulate(self):
        for price in self.waiting("simulator prices"):
            self.race.on_price(price)
        if self.race.pressing:
            self.saved["forecast"] = forecast = live(self.race.forecast(), self.now)
            self.send(forecast, "market forecasts")
            for team in forecast.teams:
                self.lines_behind[False, team.p_win].add(forecast.positions["g"].line)

    def signal(self, renewing):
        fair_values = self.market.fair_values
        for name in QUEUES[4:]:
            for message in self.waiting(name):
                fair_values.feed.note_delivery(message, self.now)
                if fair_values.take(message) and isinstance(message, Game):
                    self.saved[Game] = message
                if isinstance(message, Status):
                    self.heard_at = max(self.heard_at, message.produced_at)
                    awaited = {"revisions": fair_values.games.awaited}
                    self.saved["awaited"] = message.model_copy(update=awaited)
        now = live(self.game, self.now).stamp()
        if self.planning and self.dice.random() < 0.8:  # a plan is adopted late, as from a thread
            self.market.adopt(self.planning, plan_orders(self.planning, SETTINGS))
            self.planning = None
        output = self.market.update(now, self.now, renewing=renewing)
        if self.market.adviser.due and not self.planning:
            self.planning = self.market.adviser.problem()
        self.signals |= {signal.outcome: signal for signal in output.signals}

    def step(self, number):
        self.now += STEP
        if self.dice.random() < 0.04:
            stalled = self.dice.choice([*QUEUES, "market", "market"])
            self.stalled_until[stalled] = self.now + self.dice.choice([4, 12, 50]) * STEP
        self.play()
        if number % 2:
            self.saved[Status] = live(heartbeat(0, revisions=self.revised), self.now)
            self.send(self.saved[Status], "market status")
            self.revised = {}
        self.price()
        self.simulate()
        market_runs = self.now >= self.stalled_until["market"]
        if market_runs and self.dice.random() < 0.01:
            self.restart_market()
        self.trade(market_runs)
        if market_runs:
            self.signal(renewing=number % 5 == 0)


@pytest.mark.parametrize("seed", [4, 6, 14, 30, 38])
def test_whatever_is_actionable_is_of_the_true_position_and_book_or_has_lapsed(seed, models):
    line, acted_on = Line(seed, models), set()
    for number in range(500):
        line.step(number)
        for signal in line.signals.values():
            if signal.actionable and signal.holds_at(line.now):
                on_game = signal.game is not None
                lines = line.lines_behind[on_game, signal.model]
                true_until = max(line.on_board_until.get(each, START) for each in lines)
                lag = timedelta(seconds=0 if on_game else SETTINGS.title_lag_seconds) + 3 * STEP
                unmoved = "" in lines and not line.board.move_stack[1:]
                assert unmoved or true_until + lag >= line.heard_at, signal
                assert line.now - line.heard_at <= timedelta(seconds=15)
                assert line.bid_until[signal.asset, signal.bid] >= line.heard_at
                acted_on.add((on_game, signal.model))
    assert min(sum(on_game == kind for on_game, _ in acted_on) for kind in (True, False)) >= 5
