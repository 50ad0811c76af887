"""The market service, over real sockets, against a stand-in for Polymarket."""

import json
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from plyodds.runtime.market_wiring import build_market
from plyodds_common.bus.memory import MemoryBus
from plyodds_common.messages import topics
from plyodds_common.store.memory import MemoryStore
from plyodds_common.tournament.event_file import EventFile
from tests.support.builders import collect, forecast, game, heartbeat, price, started, until
from tests.support.mocks.polymarket import contract

TOPIC_OF = {topic.message: topic for topic in topics.ALL}
ODDS = {"North": 0.6, "North 2": 0.25, "South": 0.1, "West": 0.05}


class Trading:
    def __init__(self, store):
        self.bus = MemoryBus()
        self.market = build_market(self.bus, store, EventFile(polymarket=["w"]), None, True, "test")
        self.signals = collect(self.bus, topics.SIGNALS, "signals")
        self.states = collect(self.bus, topics.MARKETS, "states")

    async def tell(self, *messages):
        for message in messages:
            now = datetime.now(UTC)
            fresh = {"origin": "live", "event_time": now, "observed_at": now, "produced_at": now}
            await self.bus.publish(TOPIC_OF[type(message)], message.model_copy(update=fresh))

    async def says(self, outcome="North", **fields):
        def latest():
            signal = next((s for s in reversed(self.signals) if s.outcome == outcome), None)
            return signal if signal and fields.items() <= dict(signal).items() else None

        await until(latest)
        return latest()


@pytest.fixture
def venue(polymarket):
    fee = {"takerBaseFee": 1000, "feeSchedule": {"rate": 0.03}}
    second = {"version": "v2", "positionIds": ["2", "29"], "clobTokenIds": None}
    polymarket.list_event(
        "w",
        contract("North", "1", **fee),
        contract("North 2", "", **second),
        contract("Another country", "3"),
    )
    polymarket.set_book("1", ["0.01", "0.48"], ["0.99", "0.50"])
    polymarket.set_book("2", ["0.24"], ["0.30"])
    polymarket.set_book("3", ["0.10"], ["0.30"])
    return polymarket


@asynccontextmanager
async def trading(store=None):
    generator = Trading(store or MemoryStore())
    async with started(generator.bus, generator.market):
        await generator.tell(heartbeat(0, delay_seconds=900), forecast(ODDS))
        yield generator


async def test_a_signal_has_the_gap_the_edge_after_the_fee_and_a_capped_stake(venue):
    async with trading() as generator:
        north = await generator.says(withheld=None)
        second = await generator.says("North 2", withheld=None)
        others = await generator.says("Another country", withheld=None)
        await until(lambda: generator.states[-1].overround == pytest.approx(0.1))
    assert (north.mid, north.gap_points, north.delay_seconds) == (0.49, 11, 900)
    assert north.buy_edge == pytest.approx(0.6 - 0.5 - 0.0075)
    assert (north.actionable, north.size, north.stake, north.moves_price) == (
        "buy",
        1000,
        200,
        False,
    )
    assert (second.asset, second.actionable, others.model) == ("2", None, pytest.approx(0.15))


async def test_a_delta_moves_the_signal_and_is_named_as_its_cause(venue):
    async with trading() as generator:
        await generator.says(withheld=None)
        await until(lambda: generator.states[-1].connected)
        venue.add_bid("1", "0.49")
        assert "0.48 to 0.49" in (await generator.says(bid=0.49)).cause


async def test_a_socket_that_only_answers_pings_is_caught_by_rest_and_replaced(venue):
    async with trading() as generator:
        await generator.says(withheld=None)
        await until(lambda: generator.states[-1].connected)
        venue.set_book("1", ["0.70"], ["0.72"])
        assert (await generator.says(bid=0.7, withheld=None)).actionable == "sell"
        await until(lambda: venue.connections > 1)


async def test_no_mid_is_made_from_a_change_before_any_snapshot(venue):
    venue.rest_is_down = venue.snapshots_are_lost = True
    async with trading() as generator:
        await until(lambda: venue.subscribed)
        venue.add_bid("1", "0.49")
        venue.send(venue.books["2"])
        await generator.says("North 2", withheld=None)
        assert (await generator.says()).withheld == "no_book"


@pytest.mark.parametrize("fault", ["broken", "closed", "lost", "tick"])
async def test_a_book_that_may_have_missed_a_change_waits_for_a_snapshot(venue, fault):
    venue.rest_is_down = True
    async with trading() as generator:
        await generator.says(withheld=None)
        venue.snapshots_are_lost = True
        if fault == "lost":
            venue.add_bid("1", "0.2", best_bid="0.49")
        else:
            tick = {"event_type": "tick_size_change", "asset_id": "1", "new_tick_size": "0.001"}
            venue.send({"broken": '{"event_type": "price_ch', "closed": None, "tick": tick}[fault])
        assert (await generator.says(withheld="stale_book")).gap is None
        venue.rest_is_down = False
        await generator.says(withheld=None)


async def test_one_missing_book_does_not_cost_the_others(venue):
    del venue.books["2"]
    venue.snapshots_are_lost = True
    async with trading() as generator:
        await generator.says("Another country", withheld=None)
        assert (await generator.says("North 2")).withheld == "no_book"


async def test_a_new_team_leaves_the_others_and_a_resolved_market_says_so(venue):
    async with trading() as generator:
        await generator.says("Another country", withheld=None)
        venue.set_book("4", ["0.05"], ["0.15"])
        venue.events["w"]["markets"].append(contract("South", "4"))
        await generator.says("South", withheld=None)
        assert (
            "list of teams changed" in (await generator.says("Another country", model=0.05)).cause
        )
        venue.send(
            {"event_type": "market_resolved", "assets_ids": ["4", "49"], "winning_asset_id": "49"}
        )
        await generator.says("South", withheld="resolved", payout=0)
        venue.events["w"]["markets"].append(contract("Atlantis", "5"))
        await generator.says("Another country", withheld="unmatched")
        await until(lambda: "Atlantis" in generator.states[-1].unmatched)


@pytest.mark.parametrize(
    ("news", "reason"),
    [
        (heartbeat(0, alive=False), "stale_feed"),
        (heartbeat(0, suspect=("g",)), "suspect_move"),
        (heartbeat(0, disputed=("g",)), "disputed_result"),
        (forecast(ODDS, effective_runs=20), "few_effective_runs"),
    ],
)
async def test_a_signal_is_withdrawn_when_an_input_is_in_doubt(venue, news, reason):
    async with trading() as generator:
        await generator.says(actionable="buy")
        await generator.tell(news)
        signal = await generator.says(withheld=reason)
    assert (signal.gap, signal.actionable, signal.stake) == (None, None, None)


async def test_a_quiet_book_stays_good_but_a_silent_broadcast_does_not(venue, set_env):
    set_env(stale_feed_seconds=2, stale_book_seconds=1.5)
    async with trading() as generator:
        assert (await generator.says(withheld="stale_feed", bid=0.48)).mid == 0.49


async def test_a_games_market_is_priced_from_its_board(venue):
    today = datetime.now(UTC).isoformat()
    names = {"Beta": "11", "Draw (Beta vs. Alpha)": "12", "Alpha": "13"}
    venue.list_event(
        "g",
        *(contract(n, a, gameStartTime=today) for n, a in names.items()),
        title="Beta vs. Alpha",
    )
    for asset in names.values():
        venue.set_book(asset, ["0.3"], ["0.4"])
    players = {"white": {"name": "Alpha, Ann"}, "black": {"name": "Beta, Bo"}}
    async with trading() as generator:
        await generator.tell(game("e4", **players), price("g", (0.7, 0.2, 0.1), ply=1))
        found = [
            await generator.says(f"Beta vs. Alpha: {name}", withheld=None)
            for name in ("Alpha", "Draw", "Beta")
        ]
    assert [(s.result, s.model) for s in found] == [("1-0", 0.7), ("1/2-1/2", 0.2), ("0-1", 0.1)]


async def test_a_restart_repeats_no_signal_or_alert_and_a_hung_receiver_holds_nothing_up(
    venue, set_env
):
    set_env(alert_webhook=f"{venue.url}/alerts", alert_persist_seconds=0)
    store, venue.receiver_hangs = MemoryStore(), True
    async with trading(store) as generator:
        await until(lambda: venue.alerts)
        venue.add_bid("2", "0.25")
        await generator.says("North 2", bid=0.25, withheld=None)
        await generator.says("Another country", withheld=None)
    venue.receiver_hangs = False
    async with trading(store) as generator:
        await until(lambda: generator.states and generator.states[-1].overround)
        venue.add_bid("2", "0.26")
        await generator.says("North 2", bid=0.26)
    assert {signal.outcome for signal in generator.signals} == {"North 2"}
    (text,) = {json.dumps([alert["id"], alert["text"]]) for alert in venue.alerts}
    assert "Buy North at 0.5" in text
    assert "15 minutes behind" in text


@pytest.mark.parametrize(
    ("unanswered", "answer"),
    [
        (game("e4"), [price("g", (0.3, 0.4, 0.3), ply=1), forecast(ODDS)]),
        (price("g", (0.3, 0.4, 0.3)), [forecast(ODDS)]),
    ],
)
async def test_a_move_with_no_price_or_a_price_with_no_forecast_withholds_the_title(
    venue, set_env, unanswered, answer
):
    set_env(stale_model_seconds=0.5)
    async with trading() as generator:
        await generator.says(withheld=None)
        await generator.tell(unanswered)
        await generator.says(withheld="stale_model")
        await generator.tell(*answer)
        await generator.says(withheld=None)
