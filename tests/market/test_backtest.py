"""The backtest: paper trades, their accounts, and the market's moves. Every book is generated."""

import json
import math
from copy import deepcopy

import numpy as np
import pytest
import zstandard

from plyodds_common.contracts import Bet, parse_bet
from plyodds_common.messages import Book, JointOutcomes, Level, MarketState, Signal
from plyodds_common.messages.packed_payouts import as_bytes, pack
from plyodds_lab.backtest.market.accounts import Ledger
from plyodds_lab.backtest.market.journal import read_market_record, record_of
from plyodds_lab.backtest.market.moves import mean_moves, signal_moves
from plyodds_lab.backtest.market.paper import Fill, paper_fills
from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord, ModelView, Offer
from plyodds_lab.backtest.market.scores import scores
from plyodds_market.model.contracts import Fee
from plyodds_market.settings import MarketSettings
from tests.support.builders import SHORT_PGN, START, plyodds, rows_of, stamp
from tests.support.mocks.kalshi import market
from tests.support.mocks.polymarket import contract

SETTINGS = MarketSettings()
UNCAPPED = MarketSettings(bankroll=2000, max_stake=10**6, max_player_share=1, max_total_share=1)
FREE = Fee(0)
T0 = START.timestamp()


def offer(bid, ask, size=10**6, fee=FREE, **terms):
    return Offer(([(bid, size)], [(ask, size)]), fee, **terms)


def listed(name, bet, views=(), offers=(), paid=None, **more):
    """`views` and `offers` go by time, and `paid` is a time and a payout."""
    own = ContractRecord(name, name, parse_bet(bet), **more)
    for time, p in dict(views).items():
        own.views.add(time, p and ModelView(p, 0))
    for time, each in dict(offers).items():
        own.offers.add(time, each)
    own.decided_at, own.payout = paid or (None, None)
    return own


def traded(*contracts, settings=UNCAPPED, latency=1, late=0):
    return paper_fills(MarketRecord(list(contracts), "synthetic"), settings, latency, late)


def filled(own, time, side, shares, price, fee=0):
    stake = shares * (price if side == "buy" else 1 - price) + fee
    return Fill(own, time, side, shares, price, stake, ModelView(0.5, 0))


def test_three_listings_of_one_bet_get_one_kelly_stake():
    book = {0: offer(0.48, 0.5), 60: offer(0.47, 0.5)}
    fills = traded(*(listed(name, "game:g=1/2-1/2", {0: 0.6}, book) for name in "abc"))
    bought_at_once = sum(fill.stake for fill in fills if fill.time == 1)
    assert bought_at_once == pytest.approx(0.25 * 2000 * (0.6 - 0.5) / 0.5, abs=0.1)
    assert sum(fill.stake for fill in fills) < 1.2 * bought_at_once


def test_bets_that_pay_in_the_same_runs_share_a_stake_once_that_is_known():
    def staked(known_from):
        bets = ("top2:A", "top3:A")
        contracts = [listed(bet, bet, {10: 0.6}, {0: offer(0.48, 0.5)}) for bet in bets]
        record = MarketRecord(contracts, "synthetic")
        payouts = pack(as_bytes(np.array([[1, 0], [1, 0]], np.float32)))
        runs = {"state": "pre", "bets": bets, "weights": (0.6, 0.4), "payouts": payouts}
        record.joints.add(known_from, JointOutcomes(**stamp(), **runs))
        return sum(fill.stake for fill in paper_fills(record, UNCAPPED, 1, 0) if fill.time == 11)

    assert staked(known_from=5) == pytest.approx(100, abs=0.1)
    assert staked(known_from=15) > 180


def test_an_order_gets_what_is_left_within_its_limit_when_it_arrives():
    kalshi = Fee(0.07, rounding=0.01)
    later = Offer(([(0.4, 9)], [(0.5, 7), (0.51, 999)]), kalshi)
    books = {0: offer(0.4, 0.5, 50, kalshi), 0.5: later, 1: offer(0.4, 0.5, 7, kalshi)}
    (fill,) = traded(listed("a", "win:A", {0: 0.7}, books | {9: offer(0.41, 0.5, 7, kalshi)}))
    assert (fill.time, fill.shares, fill.price) == (1, 7, 0.5)
    assert fill.stake == pytest.approx(3.63)  # 3.6225, rounded up to the cent


def test_nothing_is_traded_on_odds_in_doubt_on_a_known_result_or_on_a_past_price_that_is_gone():
    cheap = offer(0.48, 0.5)
    assert traded(listed("a", "win:A", {0: 0.6, 5: None}, {9: cheap})) == []
    assert traded(listed("a", "win:A", {0: 0.49, 5: 1}, {0: cheap}, paid=(5, 1))) == []
    past = {0: offer(0.48, 0.5, assumed=True), 60: offer(0.59, 0.61, assumed=True)}
    assert traded(listed("a", "win:A", {30: 0.6}, past)) == []


def test_a_late_trader_buys_what_the_market_knows_to_be_lost():
    books = {0: offer(0.49, 0.51), 100: offer(0.01, 0.02, 500)}
    lost = listed("a", "win:A", {0: 0.5}, books, paid=(100, 0))
    assert traded(lost) == []
    assert [(fill.side, fill.price) for fill in traded(lost, late=60)] == [("buy", 0.02)]


def test_drawdown_is_over_time_though_everything_settles_at_once():
    losers = [
        listed(f"{n}", f"win:{n}", offers={0: offer(0.09, 0.1), 10 + n: offer(0.01, 0.02)})
        for n in range(47)
    ]
    winner = listed("w", "win:W", offers={0: offer(0.09, 0.1)}, paid=(99, 1))
    for each in losers:
        each.decided_at, each.payout = 99, 0
    fills = [filled(each, 1, "buy", 100, 0.1) for each in losers]
    found = Ledger([*fills, filled(winner, 1, "buy", 1000, 0.1)], "synthetic").account(0, 0)
    assert (found.profit, found.drawdown) == pytest.approx((900 - 470, 47 * 9 + 10))
    found = Ledger(fills, "synthetic").account(0, 0)
    assert (found.profit, found.drawdown) == pytest.approx((-470, 470))


def test_profit_by_contract_is_marked_at_the_price_of_getting_out_and_then_settled():
    books = {0: offer(0.38, 0.4), 10: offer(0.5, 0.54), 20: offer(0.7, 0.72)}
    won = listed("won", "win:A", offers=books | {30: offer(0.98, 0.99)}, paid=(30, 1), closes=[20])
    sold = listed("sold", "top3:B", offers=books | {25: None}, venue="kalshi")
    fills = [
        filled(won, 1, "buy", 100, 0.4, fee=1),
        filled(sold, 1, "sell", 10, 0.38),
        filled(won, 21, "sell", 40, 0.7),
    ]
    ledger = Ledger(fills, "synthetic")
    first, second = ledger.contracts()
    assert (first.held, first.fees, first.marked_profit, first.settled_profit) == pytest.approx(
        (60, 1, 60 * 0.7 + 40 * 0.7 - 41, 60 + 40 * 0.7 - 41)
    )
    assert (second.venue, second.held, second.settled_profit) == ("kalshi", -10, None)
    assert second.profit == pytest.approx(10 * (0.38 - 0.72))
    assert [each.clv for each in ledger.trades()] == pytest.approx([0.52 - 0.41, -0.33, -0.01])
    total = ledger.account(0, 0)
    assert (total.settled_profit, total.open_profit) == pytest.approx((47, -3.4))
    assert ledger.curve()[1][-1] == pytest.approx(total.profit)
    assert total.clv == pytest.approx((11 - 3.3 - 0.4) / 150)


def signal(seconds, outcome="A", **fields):
    quiet = dict.fromkeys(("bid", "ask", "mid", "gap", "withheld", "book_time"))
    own = {"state": "live-1", "model": 0.6, "model_se": 0.01}
    return Signal(**stamp(seconds), outcome=outcome, **quiet | own | fields)


def book(seconds, bid, ask, outcome="A"):
    bids, asks = ([Level(price=str(p), size=9)] if p else [] for p in (bid, ask))
    fault = None if bid and ask else "one_sided_book"
    return Book(**stamp(seconds), outcome=outcome, asset="1", bids=bids, asks=asks, fault=fault)


def test_a_move_is_counted_once_a_call_toward_its_side_and_only_where_the_price_is_known():
    signals = [
        signal(0, actionable="buy"),
        signal(5, withheld="stale_model"),
        signal(6, actionable="buy"),
        signal(10, "B", actionable="sell", game="g", result="1-0"),
        signal(400, "B", payout=0, game="g", result="1-0"),
        signal(500),
        signal(1000, actionable="buy"),
    ]
    books = [book(0, 0.49, 0.51), book(60, 0.52, 0.54), book(301, 0.59, 0.61)]
    books += [book(1200, 0.3, None), book(1700, None, 0.02), book(1900, None, 0.04)]
    books += [book(0, 0.29, 0.31, "B"), book(200, 0.39, 0.41, "B")]
    record = record_of(signals, books, [MarketState(**stamp(), connected=True, recorded=True)])
    assert [(each.move_1m, each.move_5m, each.move_30m) for each in signal_moves(record)] == [
        (0.03, 0.03, -0.49),
        (0, -0.1, 0.3),
        (0, None, None),
    ]
    means = [(each.signals, each.move, each.our_way) for each in mean_moves(record, 0)]
    assert np.allclose(means, [(3, 0.01, 1 / 3), (2, -0.035, 0.5), (2, -0.095, 0.5)])


def test_a_games_line_closes_at_its_first_move_and_the_titles_with_each_round():
    game = {"outcome": "B", "game": "g", "result": "1-0"}
    signals = [signal(n, ply=n // 10, **game) for n in (0, 10, 20)]
    signals += [signal(0, state="after-1"), signal(7, state="live-2"), signal(9, state="after-2")]
    record = record_of(signals, [], [MarketState(**stamp(), connected=True, teams={"A": "Ana"})])
    found = [(str(each.bet), [time - T0 for time in each.closes]) for each in record.contracts]
    assert found == [("game:g=1-0", [10]), ("win:Ana", [7, 9])]


def test_each_venue_is_scored_apart_and_places_contract_by_contract():
    def own(name, bet, p, mid, payout, venue):
        books = {0: offer(mid - 0.01, mid + 0.01)}
        return listed(name, bet, {0: p}, books, (1000, payout), venue=venue)

    contracts = [
        own("a", "win:A", 0.5, 0.4, 1, "polymarket"),
        own("b", "win:A", 0.5, 0.2, 1, "kalshi"),
        own("c", "top3:A", 0.8, 0.9, 1, "kalshi"),
        own("d", "top3:B", 0.5, 0.7, 0, "kalshi"),
    ]
    found = scores(MarketRecord(contracts, "synthetic"), 0)
    assert {(s.venue, s.markets): s.log_loss for s in found if s.forecaster == "market"} == {
        ("polymarket", "winner"): pytest.approx(-math.log(0.4)),
        ("kalshi", "winner"): pytest.approx(-math.log(0.2)),
        ("kalshi", "other"): pytest.approx(-math.log(0.9 * 0.3) / 2),
    }


def generated(lag, games=16):
    """Fair games, which the model prices exactly, and a market that is `lag` seconds behind."""
    dice, contracts = np.random.default_rng(0), []
    for game in map(str, range(games)):
        white = ContractRecord(game, game, Bet(kind="game", game=game, result="1-0"))
        sixths, time = 3, 10**5 * (int(game) + 1)
        while 0 < sixths < 6:
            white.views.add(time, ModelView(p := sixths / 6, 0.005, 0.5))
            white.offers.add(time + lag, offer(p - 0.01, p + 0.01, 100, Fee(0.03)))
            sixths, time = sixths + dice.choice([-1, 1]), time + 600
        white.payout, white.decided_at = sixths / 6, time
        contracts.append(white)
    return MarketRecord(contracts, "synthetic")


def account(record, latency=1, late=0):
    return Ledger(paper_fills(record, SETTINGS, latency, late), "synthetic").account(late, 0)


def test_a_fair_market_yields_nothing_and_charges_for_lateness():
    fair = generated(lag=0, games=3)
    assert account(fair).trades == 0
    late = paper_fills(fair, SETTINGS, latency=1, late=60)
    gains = [f.position.value(f.contract.views.at(f.time).p) - f.stake for f in late]
    assert max(gains) < 0
    found = scores(generated(lag=0, games=60), 0)
    by_lateness = {s.late_seconds: s for s in found if s.forecaster == "model"}
    assert by_lateness[0].minus_market == pytest.approx(0)
    assert by_lateness[900].low > 0


def test_a_lagging_market_yields_a_profit_unless_the_order_is_slower_still():
    lagging = generated(lag=30)
    assert account(lagging).low > 0
    assert account(lagging, latency=40).trades == 0
    prompt = next(s for s in scores(lagging, 0) if (s.forecaster, s.late_seconds) == ("model", 0))
    assert prompt.minus_market < 0


def test_no_fill_depends_on_what_came_later():
    whole = generated(lag=30, games=2)
    fills = paper_fills(whole, SETTINGS, 1, 3)
    cut, then = deepcopy(whole), fills[-2].time
    for each in cut.contracts:
        for line in (each.views, each.offers):
            known = sum(time <= then for time in line.times)
            del line.times[known:], line.values[known:]
        if not each.is_decided(then):
            each.payout = each.decided_at = None
    found = [
        [(fill.time, fill.side, fill.shares, fill.stake) for fill in own]
        for own in (paper_fills(cut, SETTINGS, 1, 3), fills[:-1])
    ]
    assert found[0] == found[1] != []


def test_a_released_journal_is_read(released, tmp_path):
    content = zstandard.decompress((released / "journal-1.sqlite.zst").read_bytes(), 2**26)
    (tmp_path / "journal.sqlite").write_bytes(content)
    contracts = read_market_record(tmp_path, None).contracts
    assert {(each.venue, each.bet.kind) for each in contracts} == {("polymarket", "win")}


def test_history_from_both_venues_and_a_pgn_make_a_backtest(polymarket, kalshi, tmp_path):
    names = {"Équipe A": "1", "Draw": "2", "Player B": "3"}
    polymarket.list_event("g", *(contract(*each) for each in names.items()), title="Round 1")
    polymarket.events["g"]["synthetic"] = True
    sides = (market(f"KXG-1-{n}", name, "") for name, n in names.items())
    kalshi.list_event("KXG-1", *sides, title="Round 1")
    minutes = [int(T0) + 60 * n for n in range(-5, 35)]
    for asset, p in (("1", 0.05), ("2", 0.45), ("3", 0.5)):
        polymarket.history[asset] = [{"t": t, "p": p} for t in minutes]
        kalshi.candles[f"KXG-1-{asset}"] = [(t, f"{p - 0.01:.2f}", f"{p:.2f}") for t in minutes]
    books, chart, days = tmp_path / "h.jsonl", tmp_path / "p.png", ("2030-01-01", "2030-01-02")
    done = plyodds("history", "g", "KXG-1", "--start", days[0], "--end", days[1], "-o", books)
    assert len([json.loads(line) for line in books.read_text().splitlines()]) == 9, done.stderr
    (tmp_path / "a.pgn").write_text(SHORT_PGN.replace("1:19:00", "0:50:00"))
    replay = (tmp_path / "a.pgn", "--books", books, "--data", tmp_path / "d")
    trades = rows_of("backtest", "market", *replay, "--show", "trades")
    assert " ".join(trades[0]).startswith(
        "time outcome side shares price fee model profit settled reason origin"
    )
    assert {(row["outcome"], row["side"], row["venue"]) for row in trades} >= {
        ("Round 1: Équipe A", "buy", "polymarket"),
        ("Round 1: Équipe A (KXG-1-1)", "buy", "kalshi"),
    }
    assert {row["origin"] for row in trades} == {"synthetic"}
    again = plyodds("backtest", "market", "--data", tmp_path / "d", "--chart", chart)
    assert "SYNTHETIC" in again.stderr
    assert chart.read_bytes().startswith(b"\x89PNG")
    headings = ("anchor", "drawdown", "reason", "move_30m", "marked_profit", "our_way")
    assert all(word in again.stdout for word in headings)
