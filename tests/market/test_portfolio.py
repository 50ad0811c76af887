"""Sizing contracts together. Every book here is generated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize

from plyodds_common.contracts import parse_bet
from plyodds_common.messages import JointOutcomes
from plyodds_common.messages.packed_payouts import as_bytes, pack
from plyodds_market.model.contracts import Fee
from plyodds_market.portfolio.adviser import Adviser
from plyodds_market.portfolio.plan import plan_orders
from plyodds_market.portfolio.problem import Position, Problem, Valued
from plyodds_market.portfolio.prospects import prospects
from plyodds_market.portfolio.ways import ways_of
from plyodds_market.settings import MarketSettings
from tests.support.builders import START, stamp

UNCAPPED = {"max_stake": 10**6, "max_player_share": 1, "max_total_share": 1}
DEEP = 10**6


def listed(bet, p, ask=None, bid=None, error=0.0, fee=0.0, name=None):
    """A price is one deep level, and a list is levels with their sizes."""
    ladders = tuple([(s, DEEP)] if isinstance(s, float) else s or [] for s in (bid, ask))
    parsed = parse_bet(bet)
    return Valued(name or bet, parsed, p, error, ladders, Fee(fee), 5, parsed.names)


def joint(weights, pays):
    payouts = pack(as_bytes(np.array([*pays.values()], np.float32)))
    return JointOutcomes(**stamp(), state="pre", bets=[*pays], weights=weights, payouts=payouts)


def orders(*contracts, runs=None, held=None, standing=None, **rules):
    problem = Problem(contracts, runs, held or {}, standing or {})
    return plan_orders(problem, MarketSettings(**UNCAPPED | rules)).orders


def stakes(*contracts, **options):
    return {name: order.stake for name, order in orders(*contracts, **options).items()}


@pytest.mark.parametrize("fraction", [1, 0.25])
@pytest.mark.parametrize(("p", "price", "fee"), [(0.6, 0.5, 0), (0.1, 0.04, 0), (0.9, 0.7, 0.05)])
def test_one_bet_gets_the_fraction_of_kellys_stake_on_either_side(p, price, fee, fraction):
    cost = price + fee * price * (1 - price)
    kelly = 10_000 * fraction * (p - cost) / (1 - cost)
    buy, sell = listed("win:A", p, price, fee=fee), listed("win:A", 1 - p, bid=1 - price, fee=fee)
    for contract, side in ((buy, "buy"), (sell, "sell")):
        order = orders(contract, kelly_fraction=fraction)["win:A"]
        assert (order.side, order.stake) == (side, pytest.approx(kelly, rel=1e-3))


def test_rivals_for_one_title_get_kellys_stakes_for_a_horse_race():
    odds = {"win:A": (0.4, 0.3), "win:B": (0.3, 0.25), "win:C": (0.2, 0.35)}
    kept = (1 - 0.4 - 0.3) / (1 - 0.3 - 0.25)
    found = stakes(*(listed(bet, *each) for bet, each in odds.items()), kelly_fraction=1)
    wanted = {"win:A": 10_000 * (0.4 - 0.3 * kept), "win:B": 10_000 * (0.3 - 0.25 * kept)}
    assert found == pytest.approx(wanted, rel=1e-3)


def test_an_order_goes_as_deep_as_the_next_share_is_worth_its_price():
    order = orders(listed("win:A", 0.6, [(0.5, 100), (0.55, 200), (0.59, DEEP)]))["win:A"]
    assert (order.shares, order.limit, order.moves_price) == (300, 0.55, True)
    assert order.stake == pytest.approx(160)


def test_the_models_error_shades_a_stake_and_at_last_ends_it():
    found = [stakes(listed("win:A", 0.6, 0.5, error=e)).get("win:A", 0) for e in (0, 0.025, 0.05)]
    assert found == pytest.approx([500, 250, 0], rel=0.02)


def test_a_draw_that_is_listed_three_ways_gets_one_stake():
    draw = listed("game:g=1/2-1/2", 0.7, 0.6)
    decisive = [listed(f"game:g={result}", 0.15, bid=0.2) for result in ("1-0", "0-1")]
    found = orders(draw, *decisive)
    lost = [
        sum(o.stake - o.shares * (o.side == "sell" and name != won) for name, o in found.items())
        for won in ("game:g=1-0", "game:g=0-1")
    ]
    assert lost == pytest.approx([stakes(draw)[draw.name]] * 2, rel=0.01)


def test_three_listings_of_one_bet_get_one_stake_at_the_best_prices():
    asks = {"dear": 0.52, "thin": [(0.49, 100)], "deep": 0.5}
    listings = [listed("win:A", 0.6, ask, name=name) for name, ask in asks.items()]
    assert stakes(*listings) == pytest.approx({"thin": 49, "deep": 450}, rel=0.01)
    assert sum(stakes(*listings, max_stake=200).values()) == pytest.approx(200, abs=0.02)


def test_stakes_and_holdings_stay_within_the_caps_on_a_player_and_in_all():
    bets = [listed(f"{kind}:{who}", 0.7, 0.5) for kind in ("top3", "points9") for who in "ABC"]
    by_player = stakes(*bets, max_player_share=0.03, held={"top3:A": Position(200, 100)})
    totals = [sum(s for name, s in by_player.items() if name.endswith(who)) for who in "ABC"]
    assert totals == pytest.approx([200, 300, 300], abs=0.05)
    assert 499.9 < sum(stakes(*bets, max_total_share=0.05).values()) <= 500


def test_once_the_orders_are_filled_there_are_no_more():
    bets = listed("win:A", 0.4, 0.3, 0.28), listed("win:B", 0.2, 0.32, 0.3, error=0.01)
    held = {name: Position.bought(o.side, o.shares, o.stake) for name, o in orders(*bets).items()}
    assert (len(held), orders(*bets, held=held)) == (2, {})


def test_a_hedge_is_bought_above_its_value_and_past_the_caps_only_if_it_closes():
    title, medal = listed("win:A", 0.4, bid=0.39), listed("top3:A", 0.5, bid=0.49)
    runs = joint([0.4, 0.1, 0.5], {"win:A": [1, 0, 0], "top3:A": [1, 1, 0]})
    held, untraded = {"win:A": Position(3000, 1200)}, replace(title, ladders=([], []))
    assert orders(title, medal, runs=runs) == {}
    hedge = orders(untraded, medal, runs=runs, held=held)["top3:A"]
    assert (hedge.side, hedge.hedge, hedge.shares) == ("sell", True, pytest.approx(1207, 0.01))
    assert orders(untraded, medal, runs=runs, held=held, max_total_share=0.1) == {}
    closing = orders(title, runs=runs, held=held, max_total_share=0.1, max_stake=200)["win:A"]
    assert (closing.side, closing.hedge, 2000 < closing.shares < 3000) == ("sell", True, True)


def test_noise_neither_moves_an_order_nor_hands_it_to_a_twin():
    dice, standing, seen = np.random.default_rng(0), {}, set()
    for _ in range(20):
        p, nudge = 0.6 + dice.uniform(-0.002, 0.002), dice.uniform(-0.002, 0.002)
        twins = (listed("win:A", p, 0.5 + w * nudge, error=0.01, name=str(w)) for w in (-1, 1))
        standing = orders(*twins, standing=standing)
        seen |= {(name, order.shares) for name, order in standing.items()}
    assert len(seen) == 1
    (moved,) = orders(listed("win:A", 0.65, 0.5, name=min(standing)), standing=standing).values()
    assert moved.shares > 1.5 * seen.pop()[1]


@pytest.mark.parametrize("ask", [0.598, [(0.5, 4)], [(0.55, 15)]])
def test_a_trade_worth_cents_or_under_the_venues_least_is_not_advised(ask):
    assert orders(listed("win:A", 0.6, ask)) == {}


def tangled(seed):
    """Eight bets that pay together in 40 ways, at prices that are a little off."""
    dice = np.random.default_rng(seed)
    weights, strength = dice.dirichlet(np.full(40, 5.0)), dice.normal(size=40)
    pays = (strength + dice.normal(size=(8, 40)) > 0).astype(float)
    prices = pays @ weights - dice.uniform(0.02, 0.08, 8)
    names = [f"top3:{n}" for n in range(8)]
    bets = [listed(*each) for each in zip(names, pays @ weights, prices.tolist(), strict=True)]
    runs = joint(weights, dict(zip(names, pays, strict=True)))
    found = orders(*bets, runs=runs, kelly_fraction=1)
    shares = np.array([found[name].shares if name in found else 0 for name in names]) / 10_000
    return weights, pays - prices[:, None], prices, shares


@pytest.mark.parametrize("seed", range(3))
def test_another_solver_finds_no_better_stakes(seed):
    weights, returns, _, shares = tangled(seed)
    best = minimize(
        lambda x: -np.log(np.maximum(1 + x @ returns, 1e-9)) @ weights,
        np.zeros(8),
        method="SLSQP",
        bounds=[(0, None)] * 8,
        tol=1e-12,
    )
    assert shares == pytest.approx(best.x, abs=0.005)


def test_in_simulated_seasons_it_outgrows_half_double_and_separate_stakes():
    weights, returns, prices, shares = tangled(0)
    one_by_one = returns @ weights / (prices * (1 - prices))
    ways = np.random.default_rng(1).choice(len(weights), (200, 500), p=weights)
    ours, *others = (
        np.median(np.log(np.maximum(1 + each @ returns, 1e-9))[ways].sum(axis=1))
        for each in (shares, shares / 2, shares * 2, one_by_one)
    )
    assert ours > max(others)
    assert ours == pytest.approx(500 * np.log(1 + shares @ returns) @ weights, rel=0.1)


def test_old_runs_are_weighted_to_the_latest_values_and_keep_what_goes_together():
    runs = joint([0.2, 0.3, 0.5], {"win:A": [1, 0, 0], "top3:A": [1, 1, 0]})
    ways = ways_of({parse_bet("win:A"): 0.5, parse_bet("top3:A"): 0.9}, runs)
    assert ways.weights == pytest.approx([0.5, 0.4, 0.1], abs=1e-3)


def test_the_prospects_of_a_book_are_those_of_its_ways():
    book = [
        (listed("win:A", 0.2), Position(100, 15)),
        (listed("top3:A", 0.5), Position(-40, 24)),
    ]
    runs = joint([0.2, 0.3, 0.5], {"win:A": [1, 0, 0], "top3:A": [1, 1, 0]})
    found = prospects(book, ways_of({each.bet: each.p for each, _ in book}, runs))
    assert (found.cost, found.value, found.expected_profit) == (39, 40, 1)
    assert (found.worst_case, found.best_case, found.p_loss) == (-39, 61, 0.3)
    assert found.spread == pytest.approx(np.sqrt(0.2 * 60**2 + 0.3 * 40**2), abs=0.01)


def test_until_the_next_plan_an_order_can_shrink_but_not_grow():
    settings = MarketSettings()
    adviser = Adviser(settings)
    assert adviser.consider(listed("win:A", 0.6, 0.5), None, START) is None
    problem = adviser.problem()
    adviser.adopt(problem, plan_orders(problem, settings))
    books = (0.4, 0.55, [(0.5, 50)], 0.6)
    found = [adviser.consider(listed("win:A", 0.6, ask), None, START) for ask in books]
    assert [order and round(order.stake) for order in found] == [160, 200, 25, None]
    assert adviser.due
