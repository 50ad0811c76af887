"""Stakes, alerts and the backtest. Every book here is generated."""

import json
from datetime import timedelta

import numpy as np
import pytest

from plyodds_common.messages import Signal
from plyodds_lab.backtest.market.paper import account, paper_trades
from plyodds_lab.backtest.market.record import ContractRecord, MarketRecord, ModelView, Offer
from plyodds_lab.backtest.market.scores import scores
from plyodds_market.alerts.policy import Alerts
from plyodds_market.model.contracts import Fee
from plyodds_market.settings import MarketSettings
from plyodds_market.signals.sizing import best_order
from tests.support.builders import SHORT_PGN, START, plyodds, rows_of, stamp
from tests.support.mocks.polymarket import contract

SETTINGS = MarketSettings()


def order(model, error=0.0, asks=((0.5, 10**6),), fee=0.0, **rules):
    return best_order(
        model, error, ([(0.4, 100)], list(asks)), Fee(fee), 5, MarketSettings(**rules)
    )


def test_the_stake_is_a_fraction_of_kellys_and_is_capped():
    assert order(0.6, max_stake=10**6).stake == pytest.approx(0.25 * 10_000 * 0.1 / 0.5)
    assert order(0.6).stake == pytest.approx(200)


def test_an_edge_must_clear_the_fee_and_the_error():
    assert order(0.51).side == "buy"
    assert (order(0.51, fee=0.05), order(0.51, error=0.006), order(0.45)) == (None, None, None)


def test_a_stake_that_goes_through_a_thin_book_is_flagged():
    found = order(0.6, asks=[(0.5, 20), (0.52, 50), (0.7, 999)])
    assert (found.available, found.limit, found.moves_price) == (70, 0.52, True)


def test_an_alert_needs_an_edge_that_lasts_and_then_cools_down():
    quiet = dict.fromkeys(("bid", "ask", "mid", "gap", "withheld", "book_time"))
    alerts, sent_at = Alerts(SETTINGS, {}), []
    edges = {0: 0.05, 5: 0.01, 20: 0.05, 30: 0.05, 40: 0.05, 50: 0, 60: 0.05, 99: 0.05, 630: 0.05}
    for second, edge in edges.items():
        own = {"outcome": "N", "state": "", "model": 0.5, "model_se": 0, "actionable": "buy"}
        signal = Signal(**stamp(), **quiet, **own, buy_edge=edge)
        news = alerts.review([signal], START + timedelta(seconds=second))
        sent_at += [second for each in news.values() if each.standing]
    assert sent_at == [30, 630]


def generated(lag, games=60):
    """Fair games, which the model prices exactly, and a market that is `lag` seconds behind."""
    dice, contracts = np.random.default_rng(0), []
    for game in range(games):
        pair = [ContractRecord(f"{game}{side}", str(game), on_game=True) for side in "wb"]
        tenths, time = 5, 10**5 * game
        while 0 < tenths < 10:
            for each, p in zip(pair, (tenths / 10, 1 - tenths / 10), strict=True):
                each.views.add(time, ModelView(p, 0.005, 0.5))
                each.offers.add(
                    time + lag, Offer(([(p - 0.01, 100)], [(p + 0.01, 100)]), Fee(0.03))
                )
            tenths, time = tenths + dice.choice([-1, 1]), time + 120
        for each, payout in zip(pair, (tenths / 10, 1 - tenths / 10), strict=True):
            each.payout, each.decided_at = payout, time
        contracts += pair
    return MarketRecord(contracts, "synthetic")


def test_a_fair_market_yields_nothing_and_charges_for_lateness():
    fair = generated(lag=0)
    assert paper_trades(fair, SETTINGS, latency=1, late=0) == []
    assert account(paper_trades(fair, SETTINGS, 1, late=60), 60, "synthetic", 0).high < 0
    by_lateness = {s.late_seconds: s for s in scores(fair, 0) if s.forecaster == "model"}
    assert by_lateness[0].minus_market == pytest.approx(0)
    assert by_lateness[900].low > 0


def test_a_lagging_market_yields_a_profit_unless_the_order_is_slower_still():
    lagging = generated(lag=30)
    booked = paper_trades(lagging, SETTINGS, latency=1, late=0)
    assert account(booked, 0, "synthetic", 0).low > 0
    assert max(each.trade.shares for each in booked) <= 100
    assert paper_trades(lagging, SETTINGS, latency=40, late=0) == []
    prompt = next(s for s in scores(lagging, 0) if (s.forecaster, s.late_seconds) == ("model", 0))
    assert prompt.high < 0


def test_downloaded_history_and_a_pgn_make_a_backtest(polymarket, tmp_path):
    names = {"Équipe A": "1", "Draw": "2", "Player B": "3"}
    polymarket.list_event("g", *(contract(*each) for each in names.items()), title="Round 1")
    polymarket.events["g"]["synthetic"] = True
    minutes = [int(START.timestamp()) + 60 * n for n in range(-30, 90)]
    for asset, p in (("1", 0.05), ("2", 0.45), ("3", 0.5)):
        polymarket.history[asset] = [{"t": t, "p": p} for t in minutes]
    books, chart, days = tmp_path / "h.jsonl", tmp_path / "p.png", ("2030-01-01", "2030-01-02")
    done = plyodds("history", "g", "--start", days[0], "--end", days[1], "--output", books)
    assert len([json.loads(line) for line in books.read_text().splitlines()]) == 4, done.stderr
    (tmp_path / "a.pgn").write_text(SHORT_PGN.replace("1:19:00", "0:50:00"))
    replay = (tmp_path / "a.pgn", "--books", books, "--data", tmp_path / "d", "--chart", chart)
    trades = rows_of("backtest", "market", *replay, "--show", "trades")
    assert {(row["outcome"], row["side"]) for row in trades} >= {("Round 1: Équipe A", "buy")}
    assert {row["origin"] for row in trades} == {"synthetic"}
    assert chart.read_bytes().startswith(b"\x89PNG")
    again = plyodds("backtest", "market", "--data", tmp_path / "d")
    assert "SYNTHETIC" in again.stderr
    assert all(word in again.stdout for word in ("anchor", "drawdown", "reason"))
