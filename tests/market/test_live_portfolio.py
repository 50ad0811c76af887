"""The live portfolio: its orders, its positions file and its lease. The books are generated."""

import threading

import pytest

from plyodds_common.contracts import parse_bet
from plyodds_common.messages import BetOdds, Portfolio
from plyodds_common.store.keys import snapshot_key
from plyodds_common.store.memory import MemoryStore
from plyodds_market import service
from plyodds_market.portfolio.plan import plan_orders
from tests.market.harness import ODDS, trading
from tests.market.test_portfolio import joint
from tests.support.builders import forecast, heartbeat, until
from tests.support.mocks.polymarket import contract

KEY = snapshot_key("test", "portfolio")


@pytest.fixture(autouse=True)
def venue(polymarket):
    polymarket.list_event("w", contract("North", "1"), contract("South", "2"))
    polymarket.set_book("1", ["0.48"], ["0.5"])
    polymarket.set_book("2", ["0.09"], ["0.11"])
    return polymarket


async def shows(market, test):
    await until(lambda: market.portfolios and test(market.portfolios[-1]))
    return market.portfolios[-1]


async def test_it_has_the_signals_orders_and_is_renewed_until_a_stop_withdraws_it():
    store = MemoryStore()
    async with trading(store) as market:
        signal = await market.says(actionable="buy")
        portfolio = await shows(market, lambda each: each.trades and each.renewal)
        (trade,) = portfolio.trades
        assert (trade.outcome, trade.shares, trade.stake) == ("North", signal.shares, signal.stake)
        assert portfolio.advised.worst_case == -signal.stake
        assert portfolio.exposure == {"North": signal.stake}
        assert Portfolio.model_validate_json(await store.get(KEY)).holds_at(portfolio.produced_at)
    last = Portfolio.model_validate_json(await store.get(KEY))
    assert (last.withheld, last.trades) == ("lapsed", ())


async def test_a_feed_that_is_down_withholds_it():
    async with trading() as market:
        await shows(market, lambda each: each.trades)
        await market.tell(heartbeat(0, alive=False))
        withheld = await shows(market, lambda each: each.withheld == "stale_feed")
    assert (withheld.trades, withheld.valid_until) == ((), None)


async def test_an_edited_positions_file_is_read_again_and_a_bad_one_stops_advice(tmp_path, set_env):
    (file := tmp_path / "held.csv").write_text("outcome,shares,price\n")
    set_env(positions=file)
    async with trading() as market:
        await market.says(stake=200)
        file.write_text("outcome,shares,price\nNorth,300,0.5\n")
        await market.says(held=300, stake=50, at_risk=200)
        held = (await shows(market, lambda each: each.holdings and each.trades)).held
        assert (held.cost, held.value) == (150, 180)
        file.write_text("outcome,shares,price\nNroth,300,0.5\n")
        bad = await shows(market, lambda each: each.withheld == "bad_positions")
        assert "line 2: no contract is listed as 'Nroth'; did you mean 'North'?" in bad.problem
        await market.says(actionable=None, withheld=None)
        file.write_text("outcome,shares\n")
        await market.says(stake=200)


async def test_a_signal_does_not_wait_for_a_plan(venue, monkeypatch):
    planning, free = threading.Event(), threading.Event()

    def slow(*given):
        planning.set()
        free.wait()
        return plan_orders(*given)

    async with trading() as market:
        await market.says(actionable="buy")
        monkeypatch.setattr(service, "plan_orders", slow)
        try:
            venue.add_bid("1", "0.485")
            await until(planning.is_set)
            await market.tell(forecast(ODDS | {"North": 0.5}))
            await market.says(model=0.5, actionable=None)
        finally:
            free.set()


async def test_a_top_three_listing_gets_a_signal_and_shares_its_stake_with_the_title(
    venue, set_env
):
    set_env(max_stake=10_000)
    asks = "Will North finish in the top 3?"
    venue.list_event("w", contract("North", "1"))
    venue.list_event("t", contract("North", "3", question=asks), title="Top 3")
    venue.set_book("3", ["0.48"], ["0.49"])
    async with trading(listings=["w", "t"]) as market:
        alone = await market.says(actionable="buy")
        await until(lambda: any(parse_bet("top3:North") in w.bets for w in market.watchlists))
        runs = joint([0.6, 0.4], {"win:North": [1, 0], "top3:North": [1, 0]})
        await market.tell(runs, forecast(ODDS, bets={"top3:North": BetOdds(p=0.6, p_se=0.002)}))
        medal = await market.says("North (3)", actionable="buy", bet="top3:North")
        await market.says(actionable=None)
    assert alone.stake < medal.stake < 1.2 * alone.stake
