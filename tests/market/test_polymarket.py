"""The market service, over real sockets, against a stand-in for Polymarket."""

import json

import pytest

from plyodds_common.store.memory import MemoryStore
from plyodds_market.signals.generator import LEASE
from tests.market.harness import ODDS, trading
from tests.support.builders import (
    forecast,
    game,
    heartbeat,
    price,
    price_of,
    until,
)
from tests.support.mocks.polymarket import contract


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


async def test_a_signal_has_the_gap_the_edge_after_the_fee_and_a_capped_stake(venue):
    async with trading() as market:
        north = await market.says(withheld=None, actionable="buy")
        second = await market.says("North 2", withheld=None)
        others = await market.says("Another country", withheld=None)
        await until(lambda: market.states[-1].overround == pytest.approx(0.1))
    assert (north.mid, north.gap_points) == (0.49, 11)
    assert north.buy_edge == pytest.approx(0.6 - 0.5 - 0.0075)
    assert (north.actionable, north.size, north.stake, north.moves_price) == (
        "buy",
        1000,
        200,
        False,
    )
    assert (second.asset, second.actionable, others.model) == ("2", None, pytest.approx(0.15))


async def test_a_signal_that_holds_is_renewed_before_its_lease_ends(venue):
    async with trading() as market:
        first = await market.says(actionable="buy", renewal=False)
        again = await market.says(renewal=True)
    assert first.produced_at < first.valid_until <= first.produced_at + LEASE
    assert (again.valid_until > first.valid_until, again.stake) == (True, first.stake)


async def test_a_delta_moves_the_signal_and_is_named_as_its_cause(venue):
    async with trading() as market:
        await market.says(withheld=None)
        await until(lambda: market.states[-1].connected)
        venue.add_bid("1", "0.49")
        await market.says(bid=0.49)
    assert "0.48 to 0.49" in next(each.cause for each in market.signals if each.bid == 0.49)


async def test_a_socket_that_only_answers_pings_is_caught_by_rest_and_replaced(venue):
    async with trading() as market:
        await market.says(withheld=None)
        await until(lambda: market.states[-1].connected)
        venue.set_book("1", ["0.70"], ["0.72"])
        await market.says(bid=0.7, actionable="sell")
        await until(lambda: venue.connections > 1)


async def test_no_mid_is_made_from_a_change_before_any_snapshot(venue):
    venue.rest_is_down = venue.snapshots_are_lost = True
    async with trading() as market:
        await until(lambda: venue.subscribed)
        venue.add_bid("1", "0.49")
        venue.send(venue.books["2"])
        await market.says("North 2", withheld=None)
        assert (await market.says()).withheld == "no_book"


@pytest.mark.parametrize("fault", ["broken", "closed", "lost", "tick"])
async def test_a_book_that_may_have_missed_a_change_waits_for_a_snapshot(venue, fault):
    venue.rest_is_down = True
    async with trading() as market:
        await market.says(withheld=None)
        venue.snapshots_are_lost = True
        if fault == "lost":
            venue.add_bid("1", "0.2", best_bid="0.49")
        else:
            tick = {"event_type": "tick_size_change", "asset_id": "1", "new_tick_size": "0.001"}
            venue.send({"broken": '{"event_type": "price_ch', "closed": None, "tick": tick}[fault])
        assert (await market.says(withheld="stale_book")).gap is None
        venue.rest_is_down = False
        await market.says(withheld=None)


async def test_one_missing_book_does_not_cost_the_others(venue):
    del venue.books["2"]
    venue.snapshots_are_lost = True
    async with trading() as market:
        await market.says("Another country", withheld=None)
        assert (await market.says("North 2")).withheld == "no_book"


async def test_a_new_team_leaves_the_others_and_a_resolved_market_says_so(venue):
    async with trading() as market:
        await market.says("Another country", withheld=None)
        venue.set_book("4", ["0.05"], ["0.15"])
        venue.events["w"]["markets"].append(contract("South", "4"))
        await market.says("South", withheld=None)
        rest = await market.says("Another country", model=0.05)
        first = next(s for s in market.signals if (s.outcome, s.model) == (rest.outcome, 0.05))
        assert "list of teams changed" in first.cause
        venue.send(
            {"event_type": "market_resolved", "assets_ids": ["4", "49"], "winning_asset_id": "49"}
        )
        await market.says("South", withheld="resolved", payout=0)
        venue.events["w"]["markets"].append(contract("Atlantis", "5"))
        await market.says("Another country", withheld="unmatched")
        await until(lambda: "Atlantis" in market.states[-1].unmatched)


@pytest.mark.parametrize(
    ("news", "reason"),
    [
        (heartbeat(0, alive=False), "stale_feed"),
        (heartbeat(0, suspect=("g",)), "suspect_move"),
        (heartbeat(0, disputed=("g",)), "disputed_result"),
        (heartbeat(0, no_title_odds="round 2 has no result"), "no_title_odds"),
        (forecast(ODDS, effective_runs=20), "few_effective_runs"),
    ],
)
async def test_a_signal_is_withdrawn_when_an_input_is_in_doubt(venue, news, reason):
    async with trading() as market:
        await market.says(actionable="buy")
        await market.tell(news)
        signal = await market.says(withheld=reason)
    assert (signal.gap, signal.actionable, signal.stake) == (None, None, None)


@pytest.mark.parametrize("paced", [True, False])
async def test_a_quiet_book_stays_good_but_a_silent_source_does_not(venue, set_env, paced):
    set_env(stale_feed_seconds=2, stale_book_seconds=1.5)
    async with trading(paced=paced) as market:
        await market.says(withheld=None, renewal=True)
        market.status = None
        assert (await market.says(withheld="stale_feed", bid=0.48)).mid == 0.49


async def test_a_restart_repeats_no_alert_and_a_hung_receiver_holds_nothing_up(venue, set_env):
    set_env(alert_webhook=f"{venue.url}/alerts", alert_persist_seconds=0, max_delay_seconds=900)
    store, venue.receiver_hangs = MemoryStore(), True
    async with trading(store, delay_seconds=900) as market:
        await until(lambda: venue.alerts)
        venue.add_bid("2", "0.25")
        await market.says("North 2", bid=0.25, withheld=None)
        await market.says("Another country", withheld=None)
    venue.receiver_hangs = False
    async with trading(store, delay_seconds=900) as market:
        await until(lambda: market.states and market.states[-1].overround)
        venue.add_bid("2", "0.26")
        await market.says("North 2", bid=0.26, withheld=None)
        await market.says(actionable="buy", renewal=True)
    (text,) = {json.dumps([alert["id"], alert["text"]]) for alert in venue.alerts}
    assert "Buy North at 0.5" in text
    assert "15 minutes behind" in text


@pytest.mark.parametrize(
    ("unanswered", "answer"),
    [
        (game("e4"), [price_of(game("e4"), (0.3, 0.4, 0.3)), forecast(ODDS)]),
        (price("g", (0.3, 0.4, 0.3)), [forecast(ODDS)]),
    ],
)
async def test_a_move_with_no_price_or_a_price_with_no_forecast_withholds_the_title(
    venue, set_env, unanswered, answer
):
    set_env(stale_model_seconds=0.5)
    async with trading() as market:
        await market.says(withheld=None)
        await market.tell(unanswered)
        await market.says(withheld="stale_model")
        await market.tell(*answer)
        await market.says(withheld=None)
